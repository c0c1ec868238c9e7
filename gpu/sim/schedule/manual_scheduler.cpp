#include "gpu/sim/schedule/manual_scheduler.h"

#include "gpu/sim/schedule/lane_groups.h"
#include "gpu/sim/schedule/stepping.h"
#include "gpu/support/error.h"
#include "gpu/support/wording.h"
#include "gpu/trace/move_wording.h"

#include <algorithm>

namespace blockscope::sim {
namespace {

// A move that goes on until it waits also stops after this much work, in steps, or after this many steps in a
// row that log nothing, as a spin's do. A step in a long loop that makes no access counts as many.
constexpr std::uint32_t kMostWorkOfMove = 20'000;
constexpr std::uint32_t kMostQuietWork = 1024;
constexpr std::uint32_t kWorkOfLongLoop = 256;
/// With more warps than this, a pause does not list the cell of every lane.
constexpr std::size_t kMostWarpsInDetail = 256;

LaneMask namedLanes(const Move& move) {
    return move.lanes == 0 ? kAllLanes : move.lanes;
}

} // namespace

Block* ManualScheduler::blockOf(const Move& move) const {
    const auto found = std::ranges::find(m_blocks, indexOf(move.block), &Block::index);
    return found == m_blocks.end() ? nullptr : &*found;
}

std::span<Warp> ManualScheduler::warpsOf(const Move& move) {
    std::span<Warp> warps = blockOf(move)->warps;
    if (move.warp)
        warps = warps.subspan(*move.warp, 1);
    for (Warp& warp : warps)
        lookAhead(m_execution, warp);
    return warps;
}

std::string ManualScheduler::refusalOf(const Move& move, const std::optional<BlockRange>& waiting) {
    const LaunchConfig& config = m_execution.request.config;
    if (indexOf(move.block) >= config.grid.count())
        return cannotGo(move, "the launch has only " +
                                  counted(static_cast<std::int64_t>(config.grid.count()), "block"));
    if (const LaneMask lanes = lanesOfWarp(config.block.count(), move.warp.value_or(0));
        lanes == 0 || (move.lanes & ~lanes) != 0)
        return cannotGo(move, "a block has only " +
                                  counted(static_cast<std::int64_t>(config.block.count()), "thread"));
    if (waiting && waiting->holds(move.block))
        return cannotGo(move, std::string(kWaitsForSmReason));
    return blockOf(move) == nullptr ? cannotGo(move, "it has ended") : refusalInBlock(move);
}

std::string ManualScheduler::refusalInBlock(const Move& move) {
    const std::span<Warp> warps = warpsOf(move);
    const LaneMask named = namedLanes(move);
    for (const Warp& warp : warps) {
        const LaneMask movable = movableLanes(m_execution, warp);
        if ((movable & named) == 0)
            continue;
        if (m_execution.model.independentLanes || (movable & ~named) == 0)
            return {};
        return cannotGo(move,
                        "on the " + m_execution.model.title + " the lanes of a warp run in lock-step, so " +
                            threadsPhrase(warp.indexInBlock, movable & ~named) + " would have to go too");
    }
    for (const Warp& warp : warps)
        for (const LaneGroup& group : laneGroupsOf(m_execution, warp, GroupDetail::Buffers))
            if ((group.lanes & named) != 0 && group.state != GroupState::Ended)
                return cannotGo(move, "it " + group.obstacle);
    return cannotGo(move, "it has ended");
}

std::uint32_t ManualScheduler::playRound(const Move& move) {
    const std::span<Warp> warps = warpsOf(move);
    // Lanes that a barrier sets free during the round have no step in it.
    std::vector<LaneMask> due;
    for (const Warp& warp : warps)
        due.push_back(movableLanes(m_execution, warp) & namedLanes(move));
    std::uint32_t work = 0;
    for (std::size_t i = 0; i < warps.size(); ++i) {
        Warp& warp = warps[i];
        // In lock-step, named lanes take along those that have joined them.
        const bool isTied = !m_execution.model.independentLanes;
        while (!m_execution.hasEnded && (due[i] &= movableLanes(m_execution, warp)) != 0) {
            throwIfStopped();
            const LaneMask lanes = isTied ? movableLanes(m_execution, warp) : leadingLanes(warp, due[i]);
            due[i] &= ~lanes;
            work += step(m_execution, warp, lanes) ? 1 : kWorkOfLongLoop;
        }
    }
    return work;
}

void ManualScheduler::make(const Move& move) {
    std::uint32_t quietWork = 0;
    for (std::uint32_t done = 0; done < kMostWorkOfMove && quietWork < kMostQuietWork;) {
        const std::uint64_t activity = m_execution.activity;
        const std::uint32_t work = playRound(move);
        if (work == 0 || move.reach == Reach::Step)
            return;
        done += work;
        quietWork = m_execution.activity == activity ? quietWork + work : 0;
    }
}

std::vector<LaneGroup> ManualScheduler::groups() {
    std::vector<Block*> blocks;
    for (Block& block : m_blocks)
        blocks.push_back(&block);
    std::ranges::sort(blocks, {}, &Block::index);
    std::vector<LaneGroup> all;
    for (Block* block : blocks) {
        const GroupDetail detail = blocks.size() * block->warps.size() <= kMostWarpsInDetail
                                       ? GroupDetail::Cells
                                       : GroupDetail::Buffers;
        for (Warp& warp : block->warps) {
            throwIfStopped();
            lookAhead(m_execution, warp);
            std::ranges::move(laneGroupsOf(m_execution, warp, detail), std::back_inserter(all));
        }
    }
    return all;
}

void ManualScheduler::throwIfStopped() const {
    if (m_stop.stop_requested())
        throw Cancelled();
}

} // namespace blockscope::sim
