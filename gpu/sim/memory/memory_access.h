#pragma once

#include "gpu/sim/execution.h"

namespace blockscope::sim {

/// Checks, executes and logs a load, store or atomic, lane by lane. Returns false if it touched only
/// parameters and local memory, which no other thread can see.
bool accessMemory(Execution& execution, Warp& warp, const Op& op, LaneMask lanes);

/// Those of `lanes` for which the access would touch global or shared memory.
[[nodiscard]] LaneMask lanesLeavingThread(const Warp& warp, const Op& op, LaneMask lanes);

struct ForeseenAccess {
    /// As in a launch's events.
    BufferId buffer = kNoBuffer;
    std::int64_t offsetBytes = 0;
    /// It would read what the lane read at this instruction last time, having done nothing new since.
    bool repeatsPoll = false;
};

/// What one of those lanes would touch. Nothing changes.
[[nodiscard]] ForeseenAccess foreseeAccess(Execution& execution, const Warp& warp, const Op& op,
                                           unsigned lane);

/// The bytes from a generic address to the end of its allocation, as one lane sees them; empty if it is bad.
[[nodiscard]] std::span<const std::byte> bytesAt(const Execution& execution, const Warp& warp, unsigned lane,
                                                 std::uint64_t address);

} // namespace blockscope::sim
