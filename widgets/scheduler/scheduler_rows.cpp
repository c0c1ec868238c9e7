#include "widgets/scheduler/scheduler_rows.h"

#include "gpu/trace/move_wording.h"
#include "widgets/model/run_wording.h"

#include <QObject>

#include <algorithm>
#include <bit>

namespace blockscope {
namespace {

using LaneGroups = std::span<const LaneGroup>;

/// Blocks start out open up to so many resident warps in all, and warps up to so many threads in a block.
constexpr std::uint64_t kMostWarpsLaidOpen = 16;
constexpr std::uint32_t kMostThreadsLaidOpen = 4;

/// Calls `visit` with each run of groups that have the same `key`.
template <typename Key, typename Visit>
void forEachRunOfGroups(LaneGroups groups, Key key, Visit visit) {
    while (!groups.empty()) {
        std::size_t count = 1;
        while (count < groups.size() && groups[count].*key == groups.front().*key)
            ++count;
        visit(groups.first(count));
        groups = groups.subspan(count);
    }
}

bool groupIsLive(const LaneGroup& group) {
    return group.state != GroupState::Ended;
}

class SchedulerRowLister {
public:
    SchedulerRowLister(const Trace& trace, const ManualRun& manual, const SchedulerOutline& outline)
        : m_launch(trace.launches.back()), m_manual(manual), m_outline(outline) {}

    std::vector<SchedulerRow> list() {
        forEachRunOfGroups(m_manual.groups, &LaneGroup::block, [this](LaneGroups block) { addBlock(block); });
        if (m_manual.waitingBlocks)
            m_rows.push_back({.move = {.block = BlockId{m_manual.waitingBlocks->first}}});
        return std::move(m_rows);
    }

private:
    /// Returns true if it is open.
    bool addFolder(const Move& move, LaneGroups groups, int depth, bool startsOpen) {
        const bool isOpen = startsOpen != m_outline.flipped.contains({move.block, move.warp});
        m_rows.push_back(
            {move, groups, depth, isOpen ? SchedulerRow::Fold::Open : SchedulerRow::Fold::Closed});
        return isOpen;
    }

    void addBlock(LaneGroups groups) {
        const std::uint32_t warps = (m_launch.threadsPerBlock() + kWarpSize - 1) / kWarpSize;
        // A block of one warp is that warp.
        if (warps == 1)
            return addWarp(groups, 0);
        const std::uint64_t blocks =
            std::min<std::uint64_t>(m_launch.residentBlocks, m_launch.config.grid.count());
        if (addFolder({.block = groups.front().block}, groups, 0,
                      blocks == 1 || blocks * warps <= kMostWarpsLaidOpen))
            forEachRunOfGroups(groups, &LaneGroup::warp, [this](LaneGroups warp) { addWarp(warp, 1); });
    }

    void addWarp(LaneGroups groups, int depth) {
        Move move{.block = groups.front().block, .warp = groups.front().warp};
        const std::uint32_t threads = m_launch.threadsPerBlock();
        if (std::has_single_bit(lanesOfWarp(threads, groups.front().warp))) {
            m_rows.push_back({move, groups, depth});
        } else if (addFolder(move, groups, depth, threads <= kMostThreadsLaidOpen)) {
            for (move.lanes = 1; move.lanes != 0; move.lanes <<= 1)
                for (const LaneGroup& group : groups)
                    if ((group.lanes & move.lanes) != 0)
                        m_rows.push_back({move, {&group, 1}, depth + 1});
        } else if (std::ranges::count_if(groups, groupIsLive) > 1) {
            for (const LaneGroup& group : groups) {
                move.lanes = group.lanes;
                m_rows.push_back({move, {&group, 1}, depth + 1});
            }
        }
    }

    const Launch& m_launch;
    const ManualRun& m_manual;
    const SchedulerOutline& m_outline;
    std::vector<SchedulerRow> m_rows;
};

QString nameOfSchedulerRow(const SchedulerRow& row) {
    const Move& move = row.move;
    if (row.depth == 0 || !move.warp)
        return QObject::tr("block %1").arg(indexOf(move.block));
    return move.lanes == 0 ? QObject::tr("warp %1").arg(*move.warp)
                           : QString::fromStdString(threadsPhrase(*move.warp, move.lanes));
}

SchedulerRowText textOfWaitingBlocks(BlockRange blocks) {
    const bool isOne = blocks.first == blocks.last;
    return {isOne ? QObject::tr("block %1").arg(blocks.first)
                  : QObject::tr("blocks %1–%2").arg(blocks.first).arg(blocks.last),
            isOne ? QObject::tr("waits for room on an SM") : QObject::tr("wait for room on an SM"),
            {},
            SchedulerRowText::State::Locked};
}

void sayWhatGroupDoes(const Trace& trace, const LaneGroup& group, std::uint32_t lanes,
                      SchedulerRowText& text) {
    if (!group.canGo()) {
        text.deed = QString::fromStdString(group.obstacle);
        text.state = SchedulerRowText::State::Locked;
        return;
    }
    text.deed = QString::fromStdString(nextDeed(trace, group, lanes));
    text.state =
        group.state == GroupState::Ready ? SchedulerRowText::State::CanGo : SchedulerRowText::State::Spins;
    if (group.state == GroupState::Spinning)
        text.deed = QObject::tr("spins: %1").arg(text.deed);
    if (group.position.line != 0)
        text.line = QObject::tr("line %1").arg(group.position.line);
    if (group.next && *group.next <= EventKind::Atomic)
        text.mark = std::array{Mark::Hollow, Mark::Filled, Mark::HalfFilled}.at(indexOf(*group.next));
}

/// "3 warps can go, 13 wait", or the same of a warp's threads.
void countWhoCanGo(const SchedulerRow& row, SchedulerRowText& text) {
    std::uint32_t going = 0;
    std::uint32_t working = 0;
    std::uint32_t live = 0;
    for (const LaneGroup& group : row.groups) {
        const std::uint32_t members = row.move.warp ? group.lanes : 1U << group.warp;
        going |= group.canGo() ? members : 0;
        working |= group.state == GroupState::Ready ? members : 0;
        live |= groupIsLive(group) ? members : 0;
    }
    const char* noun = row.move.warp ? "thread" : "warp";
    const int waiting = std::popcount(live & ~going);
    const bool spins = going != 0 && working == 0;
    text.state = going == 0 ? SchedulerRowText::State::Locked
                 : spins    ? SchedulerRowText::State::Spins
                            : SchedulerRowText::State::CanGo;
    const QString verb = !spins                       ? QObject::tr("can go")
                         : std::has_single_bit(going) ? QObject::tr("spins")
                                                      : QObject::tr("spin");
    text.deed = going == 0 ? QObject::tr("waits") : countedText(std::popcount(going), noun) + " " + verb;
    if (going != 0 && waiting > 0)
        text.deed += (waiting == 1 ? QObject::tr(", %1 waits") : QObject::tr(", %1 wait")).arg(waiting);
}

} // namespace

bool SchedulerRow::holds(const Move& other) const {
    if (other.reach >= Reach::EndOfLaunch || move.block != other.block)
        return false;
    if (!move.warp || (depth == 0 && !other.warp))
        return true;
    const std::uint32_t firstLane = other.lanes & (~other.lanes + 1);
    return move.warp == other.warp && (move.lanes == 0 || (move.lanes & firstLane) != 0);
}

QString SchedulerRowText::sentence() const {
    return name + ": " + deed + (line.isEmpty() ? "" : ", " + line);
}

std::vector<SchedulerRow> schedulerRowsOf(const Trace& trace, const SchedulerOutline& outline) {
    return trace.manual && trace.isPaused() ? SchedulerRowLister(trace, *trace.manual, outline).list()
                                            : std::vector<SchedulerRow>();
}

SchedulerRowText textOfRow(const Trace& trace, const SchedulerRow& row) {
    if (row.groups.empty() && trace.manual && trace.manual->waitingBlocks)
        return textOfWaitingBlocks(*trace.manual->waitingBlocks);
    SchedulerRowText text{nameOfSchedulerRow(row)};
    const auto first = std::ranges::find_if(row.groups, groupIsLive);
    if (first == row.groups.end()) {
        text.deed = QObject::tr("ended");
        text.state = SchedulerRowText::State::Ended;
        return text;
    }
    const auto isLikeFirst = [&](const LaneGroup& group) {
        return !groupIsLive(group) || (group.state == first->state && group.next == first->next &&
                                       group.buffer == first->buffer && group.position == first->position);
    };
    if (std::ranges::count_if(row.groups, groupIsLive) == 1) {
        sayWhatGroupDoes(trace, *first, row.move.lanes == 0 ? first->lanes : row.move.lanes, text);
    } else if (std::ranges::all_of(row.groups, isLikeFirst)) {
        // With no lanes, the deed names the buffer and no cells.
        sayWhatGroupDoes(trace, *first, 0, text);
    } else {
        countWhoCanGo(row, text);
    }
    if (const bool isTied = trace.manual && !trace.manual->independentLanes;
        isTied && first->canGo() && row.move.lanes != 0 && row.move.lanes != first->lanes)
        text = {text.name,
                QObject::tr("goes only in lock-step with its warp"),
                {},
                SchedulerRowText::State::Locked};
    return text;
}

std::optional<EventIndex> eventOfLastMove(const Trace& trace) {
    std::optional<EventIndex> arrival;
    const EventIndex first = trace.manual ? trace.manual->lastMoveEvent : kNoEvent;
    for (auto end = static_cast<EventIndex>(trace.events.size()); end > first; --end) {
        const Event& event = trace.events[end - 1];
        if (event.isAccess())
            return end - 1;
        if (!arrival && event.kind <= EventKind::WarpSync)
            arrival = end - 1;
    }
    return arrival;
}

} // namespace blockscope
