#pragma once

#include "gpu/sim/execution.h"

namespace blockscope::sim {

// The places where threads wait for each other. The lanes that arrive have already left the warp's group.

void arriveAtBarrier(Execution& execution, Warp& warp, const Op& op, LaneMask lanes);
/// Threads that have ended count as arrived, so an exit can complete a barrier.
void recheckBarriers(Execution& execution, Warp& warp);

void arriveAtCollective(Execution& execution, Warp& warp, const Op& op, LaneMask lanes);
/// Completes each collective whose lanes have all arrived or ended.
void recheckCollectives(const Execution& execution, Warp& warp);

/// The predicate that a lane brings to a vote or to a barrier's reduction.
[[nodiscard]] inline bool voteOf(const Warp& warp, const Op& op, unsigned lane) {
    return fromBits<bool>(warp.input(op.inputs[op.predicate])[lane]) != op.predicateIsNegated;
}

} // namespace blockscope::sim
