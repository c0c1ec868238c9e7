#pragma once

#include "gpu/device/device.h"

#include <span>
#include <vector>

namespace blockscope {

/// Between the numbers in a `LaunchResult` and those of a trace.
struct Renumbering {
    std::size_t firstSite = 0;
    std::uint64_t firstTime = 0;
    /// By allocation number.
    const std::vector<BufferId>& allocations;
    /// In the order of `Kernel::sharedVariables()`.
    const std::vector<BufferId>& shared;

    [[nodiscard]] BufferId tracedBuffer(BufferId inLaunch) const;
    /// `kNoBuffer` for one that the launch cannot reach.
    [[nodiscard]] BufferId launchBuffer(BufferId inTrace) const;
    [[nodiscard]] ShadowPlan forLaunch(ShadowPlan inTrace) const;
    /// Gives all of `result` the trace's numbers and times.
    void apply(LaunchResult& result) const;
};

/// Moves the events of a replay to when and where their blocks ran in `original`.
void alignWith(const LaunchSummary& original, std::uint32_t threadsPerBlock, LaunchResult& replay);

} // namespace blockscope
