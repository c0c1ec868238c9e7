#pragma once

#include "gpu/trace/event.h"

#include <string_view>

namespace blockscope {

// The instructions of the `Fault` events that concern shuffles, votes and `__syncwarp`.

/// The launch ended with the thread waiting in a call. `value` is its mask, and `value2` those of the mask's
/// lanes that were not there.
constexpr std::string_view kAwaitsLanes = "await";
/// `value` is the mask.
constexpr std::string_view kOutsideMask = "report.outside_mask";
/// `value` is an `AbsentLane`.
constexpr std::string_view kUsesAbsentLane = "report.absent_lane";

/// Where an undefined value came from.
struct AbsentLane {
    explicit AbsentLane(std::uint64_t value)
        : call(value / kWarpSize / kWarpSize), reader(value / kWarpSize % kWarpSize),
          source(value % kWarpSize) {}

    /// Counts the kernel's `kAwaitsLanes` sites, from 1.
    std::uint64_t call;
    std::uint64_t reader;
    std::uint64_t source;
};

} // namespace blockscope
