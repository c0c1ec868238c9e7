#include "gpu/sim/schedule/lane_groups.h"

#include "gpu/device/instruction_sites.h"
#include "gpu/sim/memory/memory_access.h"
#include "gpu/sim/schedule/stepping.h"
#include "gpu/support/wording.h"
#include "gpu/trace/move_wording.h"

#include <algorithm>

namespace blockscope::sim {
namespace {

SourcePosition positionOfOp(const Program& program, const Op& op) {
    const ptx::FlatKernel& flat = program.kernel->flat();
    return op.site != nullptr ? op.site->position
                              : siteAt(flat, flat.code[&op - program.ops.data()], EventKind::Load).position;
}

std::string onLine(const LaneGroup& group) {
    return group.position.line == 0 ? "" : " on line " + std::to_string(group.position.line);
}

/// "thread 1 and warps 2, 3"
std::string awaitedAtBarrier(const Warp& warp, unsigned lane) {
    const Op& op = warp.waitedIn(lane);
    const auto number = static_cast<std::size_t>(
        std::ranges::find_if(warp.waitingAt, [&](LaneMask lanes) { return (lanes >> lane & 1) != 0; }) -
        warp.waitingAt.begin());
    const bool gathers = (warp.gatheringAt[number] >> lane & 1) != 0;
    std::vector<std::string> awaited;
    if (gathers)
        awaited.push_back(threadsPhrase(warp.indexInBlock, warp.live & ~warp.gatheringAt[number]));
    if (op.site->kind == EventKind::BarrierArrive)
        return listed(awaited);
    if (const auto threads = static_cast<std::uint32_t>(warp.registers.read(op.members, lane));
        threads != 0) {
        const std::int64_t missing = (std::int64_t{threads} + kWarpSize - 1) / kWarpSize -
                                     warp.block->barriers[number].arrivedWarps - (gathers ? 1 : 0);
        if (missing > 0)
            awaited.push_back(counted(missing, "more warp"));
        return listed(awaited);
    }
    std::uint32_t missing = 0;
    for (const Warp& other : warp.block->warps)
        if (&other != &warp && other.live != 0 && (other.waitingAt[number] & ~other.gatheringAt[number]) == 0)
            missing |= 1U << other.indexInBlock;
    if (missing != 0)
        awaited.push_back(numberedPhrase("warp", missing));
    return listed(awaited);
}

void describeWait(const Warp& warp, LaneGroup& group) {
    const unsigned lane = std::countr_zero(group.lanes);
    const Op& op = warp.waitedIn(lane);
    group.position = positionOfOp(*warp.program, op);
    std::string awaited;
    if (group.state == GroupState::AtBarrier) {
        group.obstacle = "waits at the barrier";
        awaited = awaitedAtBarrier(warp, lane);
    } else {
        group.obstacle = op.site != nullptr ? "waits at __syncwarp" : "waits in the shuffle or vote";
        const LaneMask missing =
            static_cast<LaneMask>(warp.registers.read(op.members, lane)) & warp.live & ~group.lanes;
        awaited = missing == 0 ? "" : threadsPhrase(warp.indexInBlock, missing);
    }
    group.obstacle += onLine(group) + (awaited.empty() ? "" : " for " + awaited);
}

void describeAccess(Execution& execution, const Warp& warp, const Op& op, LaneMask lanes, GroupDetail detail,
                    LaneGroup& group) {
    bool allRepeat = true;
    // Cells are named only if every lane has one, and all are in one buffer.
    bool namesCells = detail == GroupDetail::Cells && lanes == group.lanes;
    group.buffer = foreseeAccess(execution, warp, op, std::countr_zero(lanes)).buffer;
    forEachLane(lanes, [&](unsigned lane) {
        const ForeseenAccess access = foreseeAccess(execution, warp, op, lane);
        allRepeat = allRepeat && access.repeatsPoll;
        namesCells = namesCells && access.buffer == group.buffer;
        group.offsetsBytes.push_back(access.offsetBytes);
        if (op.kind == OpKind::Store && op.access.elements == 1 &&
            op.access.elementBytes == kForeseenValueBytes)
            group.values.push_back(static_cast<std::uint32_t>(warp.registers.read(op.rows.inputs[0], lane)));
    });
    if (!namesCells) {
        group.offsetsBytes = {};
        group.values = {};
    }
    if (allRepeat)
        group.state = GroupState::Spinning;
}

void describeNext(Execution& execution, const Warp& warp, GroupDetail detail, LaneGroup& group) {
    const Op& op = nextOp(warp, group.lanes);
    group.position = positionOfOp(execution.program, op);
    if (const LaneMask movable = movableLanes(execution, warp); (movable & group.lanes) == 0) {
        group.state = GroupState::Held;
        group.obstacle = "waits in lock-step for the branch of " + threadsPhrase(warp.indexInBlock, movable);
    } else if (const LaneMask lanes = lanesAwaitingMove(warp, group.lanes); lanes == 0) {
        group.state = GroupState::Looping;
    } else if (op.site != nullptr) {
        group.next = op.site->kind;
        if (op.site->kind <= EventKind::Atomic)
            describeAccess(execution, warp, op, lanes, detail, group);
    }
}

} // namespace

std::vector<LaneGroup> laneGroupsOf(Execution& execution, const Warp& warp, GroupDetail detail) {
    std::vector<LaneGroup> groups;
    const auto add = [&](LaneMask lanes, GroupState state) -> LaneGroup& {
        return groups.emplace_back(LaneGroup{BlockId{warp.block->index}, warp.indexInBlock, lanes, state});
    };
    for (const auto& [all, state] : {std::pair{warp.unblocked(), GroupState::Ready},
                                     {warp.atBarrier, GroupState::AtBarrier},
                                     {warp.atCollective, GroupState::AtWarpSync}}) {
        for (LaneMask rest = all; rest != 0; rest &= ~groups.back().lanes) {
            LaneGroup& group = add(leadingLanes(warp, rest), state);
            if (state == GroupState::Ready)
                describeNext(execution, warp, detail, group);
            else
                describeWait(warp, group);
        }
    }
    if (const LaneMask ended =
            lanesOfWarp(execution.request.config.block.count(), warp.indexInBlock) & ~warp.live;
        ended != 0)
        add(ended, GroupState::Ended).obstacle = "has ended";
    std::ranges::sort(groups, {}, [](const LaneGroup& group) { return std::countr_zero(group.lanes); });
    return groups;
}

} // namespace blockscope::sim
