#include "gpu/sim/schedule/stepping.h"

#include "gpu/sim/interpreter.h"
#include "gpu/sim/memory/memory_access.h"

#include <utility>

namespace blockscope::sim {
namespace {

// A move must come back, also from a loop that never touches memory, and from one that only meets barriers.
constexpr std::uint32_t kMostRoundsUnasked = 4096;
constexpr std::uint32_t kMostBarriersUnasked = 64;

/// Nobody sits out turns when the user says whose turn it is. Returns true in a loop that does nothing.
bool runOne(Execution& execution, Warp& warp, LaneMask lanes) {
    const Op& op = nextOp(warp, lanes);
    const std::uint64_t activity = execution.activity;
    const bool endsTurn = runInstruction(execution, warp, lanes);
    warp.asleep = warp.yielding = 0;
    warp.isSpinning = false;
    if (execution.activity != activity || op.kind == OpKind::Clock)
        ++execution.step;
    return endsTurn && op.kind == OpKind::Branch;
}

void settleWarp(Execution& execution, Warp& warp) {
    LaneMask standing = 0;
    std::uint32_t rounds = 0;
    while (!execution.hasEnded) {
        const LaneMask lanes = leadingLanes(warp, movableLanes(execution, warp) & ~standing);
        if (lanes == 0)
            break;
        if (const LaneMask awaiting = lanesAwaitingMove(warp, lanes); awaiting != 0) {
            standing |= execution.model.independentLanes ? awaiting : lanes;
            continue;
        }
        const bool closesLoop = nextOp(warp, lanes).facts->backEdge.has_value();
        const std::uint32_t from = warp.pc[std::countr_zero(lanes)];
        const std::uint64_t activity = execution.activity;
        const bool isIdle = runOne(execution, warp, lanes);
        rounds += execution.activity != activity ? kMostRoundsUnasked / kMostBarriersUnasked : closesLoop;
        if (!isIdle && (!closesLoop || rounds < kMostRoundsUnasked))
            continue;
        rounds = 0;
        forEachLane(lanes, [&](unsigned lane) { standing |= warp.pc[lane] <= from ? 1U << lane : 0; });
    }
    warp.settled = warp.unblocked();
}

void settleOthers(Execution& execution, Block& block) {
    bool anyMoved = true;
    for (std::uint32_t pass = 0; pass < kMostBarriersUnasked && std::exchange(anyMoved, false); ++pass) {
        for (Warp& warp : block.warps) {
            if (!warp.hasStarted || warp.settled == warp.unblocked())
                continue;
            settleWarp(execution, warp);
            anyMoved = true;
        }
    }
}

} // namespace

LaneMask leadingLanes(const Warp& warp, LaneMask lanes) {
    return lanesHolding(warp.pc, lanes, leastOf(warp.pc, lanes));
}

LaneMask movableLanes(const Execution& execution, const Warp& warp) {
    return execution.model.independentLanes ? warp.unblocked() : leadingLanes(warp, warp.unblocked());
}

const Op& nextOp(const Warp& warp, LaneMask lanes) {
    return warp.program->ops[warp.pc[std::countr_zero(lanes)]];
}

LaneMask lanesAwaitingMove(const Warp& warp, LaneMask lanes) {
    const Op& op = nextOp(warp, lanes);
    switch (op.kind) {
    case OpKind::Load:
    case OpKind::Store:
    case OpKind::Atomic:
        return lanesLeavingThread(warp, op, lanesPassingGuard(warp.registers, op, lanes));
    case OpKind::Print:
    case OpKind::Trap:
    case OpKind::Unsupported:
        return lanesPassingGuard(warp.registers, op, lanes);
    case OpKind::Collective:
    case OpKind::Exit:
    case OpKind::Barrier:
    case OpKind::Fence:
    case OpKind::Clock:
        // Nothing of a warp is logged, and no time passes for it, before the user has moved it.
        return warp.hasStarted || (op.kind == OpKind::Collective && op.site == nullptr)
                   ? 0
                   : lanesPassingGuard(warp.registers, op, lanes);
    default:
        return 0;
    }
}

void lookAhead(Execution& execution, Warp& warp) {
    if (warp.hasStarted || warp.memory)
        return;
    execution.equip(warp);
    settleWarp(execution, warp);
}

bool step(Execution& execution, Warp& warp, LaneMask lanes) {
    const bool wasAwaited = lanesAwaitingMove(warp, lanes) != 0;
    startWarp(execution, warp);
    if (wasAwaited)
        runOne(execution, warp, lanes);
    settleWarp(execution, warp);
    settleOthers(execution, *warp.block);
    return wasAwaited;
}

} // namespace blockscope::sim
