#pragma once

#include "gpu/sim/execution.h"

#include <stop_token>

namespace blockscope::sim {

/// Places blocks on SMs as room allows, and gives their warps turns by the execution's schedule. The moves of
/// the launch, if it has any, come first.
class GridRun {
public:
    GridRun() = default;
    GridRun(const GridRun&) = delete;
    GridRun& operator=(const GridRun&) = delete;
    virtual ~GridRun() = default;

    /// Goes on until the launch ends or, given a `patience` as `SuspendedLaunch` has it, waits for a write.
    /// The request's time limit is for this call. Throws `Cancelled`.
    virtual Suspension run(std::optional<std::uint32_t> patience) = 0;
};

[[nodiscard]] std::unique_ptr<GridRun> makeGridRun(Execution& execution, const std::stop_token& stop);

} // namespace blockscope::sim
