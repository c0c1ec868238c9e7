#pragma once

#include "gpu/sim/execution.h"

namespace blockscope::sim {

/// Gives a load, store or atomic the functions that check, execute and log it. One that touches only
/// parameters or local memory, which no other thread can see, ends no turn.
void chooseAccessExecutor(Op& op);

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

/// The bytes from a generic address to the end of its allocation, for a lane with this `local` memory; empty
/// if it is bad.
[[nodiscard]] std::span<const std::byte> bytesAt(const Execution& execution, const Warp& warp,
                                                 std::span<const std::byte> local, std::uint64_t address);

} // namespace blockscope::sim
