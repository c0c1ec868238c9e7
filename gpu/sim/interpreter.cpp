#include "gpu/sim/interpreter.h"

#include "gpu/device/printf_format.h"
#include "gpu/sim/memory/memory_access.h"
#include "gpu/sim/schedule/hang_detector.h"
#include "gpu/sim/schedule/synchronization.h"

#include <algorithm>
#include <utility>

namespace blockscope::sim {
namespace {

/// `nanosleep` sits out a turn for each of these, up to a limit that keeps long sleeps cheap.
constexpr std::uint32_t kNsPerTurn = 32;
constexpr std::uint32_t kLongestSleepTurns = 256;
/// Lanes that loop this often let the warp's other lanes run, even if they are not seen to spin.
constexpr std::uint32_t kRoundsBeforeYield = 4096;

/// Picks the lanes at the lowest program counter, which brings diverged lanes together again.
bool formGroup(Warp& warp) {
    warp.dissolveGroup();
    const LaneMask ready = warp.unblocked() & ~warp.asleep;
    if ((ready & ~warp.yielding) == 0)
        warp.yielding = 0;
    warp.groupPc = warp.rejoinPc = ~0U;
    forEachLane(ready & ~warp.yielding, [&](unsigned lane) {
        if (warp.pc[lane] < warp.groupPc) {
            warp.rejoinPc = std::exchange(warp.groupPc, warp.pc[lane]);
            warp.group = 0;
        }
        if (warp.pc[lane] == warp.groupPc)
            warp.group |= 1U << lane;
        else
            warp.rejoinPc = std::min(warp.rejoinPc, warp.pc[lane]);
    });
    return warp.group != 0;
}

LaneMask guardedLanes(const Warp& warp, const Op& op) {
    if (!op.isGuarded)
        return warp.group;
    if (warp.group != kAllLanes)
        return lanesPassingGuard(warp, op, warp.group);
    const Lanes& predicate = warp.input(op.guard);
    LaneMask set = 0;
#pragma GCC unroll 32
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
        set |= static_cast<LaneMask>(predicate[lane] & 1) << lane;
    return op.guardIsNegated ? ~set : set;
}

void compute(Warp& warp, const Op& op, LaneMask lanes) {
    Operands operands{.carry = &warp.rows[kCarryRow]};
    for (std::size_t i = 0; i < kMostOperands; ++i) {
        operands.results[i] = &warp.rows[op.results[i]];
        operands.inputs[i] = &warp.input(op.inputs[i]);
    }
    op.compute(operands, lanes);
}

/// Returns true if the lanes are in a loop that does nothing, as a spin is once its load has been hoisted.
bool branch(Execution& execution, Warp& warp, const Op& op, LaneMask lanes) {
    const bool isIdle = op.facts->backEdge && op.facts->backEdge->isIdle();
    bool yields = false;
    if (op.facts->backEdge) {
        if (execution.looksForCycles)
            noteLoopRound(warp, op, lanes);
        const bool waits =
            std::exchange(warp.isSpinning, isIdle) || ++warp.loopRounds % kRoundsBeforeYield == 0;
        yields = waits && execution.model.independentLanes && lanes != warp.unblocked();
    }
    if (lanes == warp.group && !yields) {
        warp.groupPc = op.target;
        return isIdle;
    }
    // Lanes that jump ahead leave the others at the lowest address, so those stay the group.
    if (op.target > warp.groupPc && warp.yielding == 0) {
        warp.group &= ~lanes;
        warp.rejoinPc = std::min(warp.rejoinPc, op.target);
    } else {
        warp.dissolveGroup();
    }
    forEachLane(lanes, [&](unsigned lane) { warp.pc[lane] = op.target; });
    warp.yielding |= yields ? lanes : 0;
    return isIdle;
}

void exitLanes(Execution& execution, Warp& warp, const Op& op, LaneMask lanes) {
    execution.logEach(warp, lanes, *op.facts->site);
    warp.live &= ~lanes;
    warp.block->liveWarps -= warp.live == 0 ? 1 : 0;
    recheckCollectives(execution, warp);
    recheckBarriers(execution, warp);
}

void fallAsleep(const Execution& execution, Warp& warp, const Op& op, LaneMask lanes) {
    forEachLane(lanes, [&](unsigned lane) {
        const std::uint32_t turns =
            std::min(fromBits<std::uint32_t>(warp.input(op.inputs[0])[lane]) / kNsPerTurn,
                     kLongestSleepTurns) +
            1;
        if (execution.model.independentLanes) {
            warp.sleepTurns[lane] = turns;
            warp.asleep |= 1U << lane;
        } else {
            warp.idleTurns = std::max(warp.idleTurns, turns);
        }
    });
}

void countDownSleep(Warp& warp) {
    forEachLane(warp.asleep, [&](unsigned lane) {
        if (--warp.sleepTurns[lane] > 0)
            return;
        warp.asleep &= ~(1U << lane);
        warp.dissolveGroup();
    });
}

void fence(Execution& execution, Warp& warp, const Op& op, LaneMask lanes) {
    std::uint8_t flags = kStartsRequest;
    forEachLane(lanes, [&](unsigned lane) {
        if (!Execution::foldsPoll(warp, lane, op, {}, false))
            execution.log(
                warp, lane,
                {.site = *op.facts->site, .kind = EventKind::Fence, .flags = std::exchange(flags, 0)});
    });
}

void printLanes(Execution& execution, Warp& warp, const Op& op, LaneMask lanes) {
    forEachLane(lanes, [&](unsigned lane) {
        const auto stringAt = [&](std::uint64_t address) {
            const std::span<const std::byte> bytes = bytesAt(execution, warp, lane, address);
            const auto length =
                static_cast<std::size_t>(std::ranges::find(bytes, std::byte{0}) - bytes.begin());
            return bytes.empty() ? "(null)"
                                 : std::string(reinterpret_cast<const char*>(bytes.data()), length);
        };
        const std::uint64_t format = warp.input(op.inputs[0])[lane];
        PrintedText printed = formatPrintf(
            stringAt(format), bytesAt(execution, warp, lane, warp.input(op.inputs[1])[lane]), stringAt);
        execution.logEach(warp, 1U << lane, *op.facts->site, format);
        warp.rows[op.results[0]][lane] = printed.argumentCount;
        execution.prints.add(std::move(printed.text));
    });
}

/// The instructions after which lanes may stop running.
void leaveGroup(Execution& execution, Warp& warp, const Op& op, LaneMask lanes) {
    warp.dissolveGroup();
    if (op.kind == OpKind::Exit) {
        exitLanes(execution, warp, op, lanes);
    } else if (op.kind == OpKind::Barrier) {
        arriveAtBarrier(execution, warp, op, lanes);
    } else if (op.kind == OpKind::Collective) {
        arriveAtCollective(execution, warp, op, lanes);
    } else if (op.kind == OpKind::Sleep) {
        fallAsleep(execution, warp, op, lanes);
    } else if (op.kind == OpKind::Trap) {
        execution.logEach(warp, lanes, *op.facts->site, warp.input(op.inputs[0])[std::countr_zero(lanes)]);
        execution.end(LaunchEnd::Trapped);
    } else {
        const ptx::Instruction& instruction =
            execution.program.kernel->flat().code[&op - execution.program.ops.data()];
        execution.end(LaunchEnd::Unsupported, "the simulator does not support '" + instruction.fullName() +
                                                  "' as used at " + execution.placeOf(op));
    }
}

/// Returns true if the instruction ends the turn.
[[gnu::always_inline]] inline bool execute(Execution& execution, Warp& warp, const Op& op, LaneMask lanes) {
    switch (op.kind) {
    case OpKind::Arithmetic:
        compute(warp, op, lanes);
        return false;
    case OpKind::Load:
    case OpKind::Store:
    case OpKind::Atomic:
        return accessMemory(execution, warp, op, lanes) || execution.hasEnded;
    case OpKind::Branch:
        return branch(execution, warp, op, lanes);
    case OpKind::ActiveMask:
    case OpKind::Clock:
        // The clock reads as nanoseconds would, so that a delay loop on it takes as long as a sleep.
        forEachLane(lanes, [&](unsigned lane) {
            warp.rows[op.results[0]][lane] = op.kind == OpKind::Clock ? execution.step * kNsPerTurn : lanes;
        });
        return op.kind == OpKind::Clock;
    case OpKind::Fence:
        fence(execution, warp, op, lanes);
        return false;
    case OpKind::Print:
        printLanes(execution, warp, op, lanes);
        return true;
    case OpKind::Nothing:
        return false;
    default:
        leaveGroup(execution, warp, op, lanes);
        return op.kind != OpKind::Collective;
    }
}

} // namespace

LaneMask lanesPassingGuard(const Warp& warp, const Op& op, LaneMask lanes) {
    if (!op.isGuarded)
        return lanes;
    const Lanes& predicate = warp.input(op.guard);
    LaneMask set = 0;
    forEachLane(lanes, [&](unsigned lane) { set |= static_cast<LaneMask>(predicate[lane] & 1) << lane; });
    return lanes & (op.guardIsNegated ? ~set : set);
}

bool runInstruction(Execution& execution, Warp& warp, LaneMask lanes) {
    warp.group = lanes;
    warp.groupPc = warp.pc[std::countr_zero(lanes)];
    const Op& op = execution.program.ops[warp.groupPc++];
    const LaneMask running = guardedLanes(warp, op);
    const bool endsTurn = running != 0 && execute(execution, warp, op, running);
    warp.dissolveGroup();
    return endsTurn;
}

Turn takeTurn(Execution& execution, Warp& warp, std::uint32_t mostInstructions) {
    if (warp.unblocked() == 0)
        return Turn::Blocked;
    if (!std::exchange(warp.hasStarted, true))
        execution.logEach(warp, warp.live, SiteId{0});
    if (warp.idleTurns > 0) {
        --warp.idleTurns;
        return Turn::Waited;
    }
    if (warp.rows.empty())
        execution.equip(warp);
    countDownSleep(warp);
    for (std::uint32_t done = 0; done < mostInstructions; ++done) {
        if ((warp.group == 0 || warp.groupPc >= warp.rejoinPc) && !formGroup(warp))
            return warp.unblocked() == 0 ? Turn::Blocked : Turn::Waited;
        const Op& op = execution.program.ops[warp.groupPc++];
        if (const LaneMask lanes = guardedLanes(warp, op); lanes != 0 && execute(execution, warp, op, lanes))
            break;
    }
    if (warp.unblocked() == 0)
        return Turn::Blocked;
    return warp.isSpinning || execution.looksForCycles ? Turn::Waited : Turn::Worked;
}

} // namespace blockscope::sim
