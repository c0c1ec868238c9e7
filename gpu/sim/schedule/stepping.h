#pragma once

#include "gpu/sim/execution.h"

namespace blockscope::sim {

// How warps move when the user is the scheduler. Only the order of accesses is the user's to choose: between
// two moves, each lane of a warp that has started stands just before one, or waits. To arrive at a barrier or
// to end only ever lets others go on, so doing that at once rules out no order.

/// Those of `lanes` that stand at the lowest instruction.
[[nodiscard]] LaneMask leadingLanes(const Warp& warp, LaneMask lanes);
/// The lanes that a move can take. In lock-step those are one group at most.
[[nodiscard]] LaneMask movableLanes(const Execution& execution, const Warp& warp);
/// The instruction that the first of `lanes` runs next.
[[nodiscard]] const Op& nextOp(const Warp& warp, LaneMask lanes);
/// Those of `lanes`, which stand at one instruction, that do not run it unasked.
[[nodiscard]] LaneMask lanesAwaitingMove(const Warp& warp, LaneMask lanes);

/// Takes a warp that has not started up to the first thing that it would log.
void lookAhead(Execution& execution, Warp& warp);
/// Takes movable `lanes`, which stand at one instruction, through it. Then they, and all that they set free,
/// go on until just before their next access. Returns false if they are in a long loop that makes none.
bool step(Execution& execution, Warp& warp, LaneMask lanes);

} // namespace blockscope::sim
