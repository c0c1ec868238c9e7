#pragma once

#include "gpu/sim/execution.h"

namespace blockscope::sim {

/// Checks, executes and logs a load, store or atomic, lane by lane. Returns false if it touched only
/// parameters and local memory, which no other thread can see.
bool accessMemory(Execution& execution, Warp& warp, const Op& op, LaneMask lanes);

/// The bytes from a generic address to the end of its allocation, as one lane sees them; empty if it is bad.
[[nodiscard]] std::span<const std::byte> bytesAt(const Execution& execution, const Warp& warp, unsigned lane,
                                                 std::uint64_t address);

} // namespace blockscope::sim
