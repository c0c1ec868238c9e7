#pragma once

#include "widgets/base/marks.h"
#include "widgets/model/analyzed_run.h"

#include <QString>

#include <set>

namespace blockscope {

/// Which rows of the scheduler the user has opened or closed, and which one the keyboard is on.
struct SchedulerOutline {
    /// Blocks, and warps of them, that are not as they start out.
    std::set<std::pair<BlockId, std::optional<std::uint32_t>>> flipped;
    std::optional<Move> current;
    int scrolledPixels = 0;
    /// The user has just asked to schedule, so the rows take the keyboard as soon as they show.
    bool wantsKeyboard = false;
};

/// A block, a warp, a lane group or a thread of a paused run.
struct SchedulerRow {
    enum class Fold : std::uint8_t { None, Closed, Open };

    /// One step of it.
    Move move;
    /// Of the run. Empty for the blocks that wait for an SM.
    std::span<const LaneGroup> groups;
    int depth = 0;
    Fold fold = Fold::None;

    /// True if it holds the first thread that `other` names, and is no narrower than that.
    [[nodiscard]] bool holds(const Move& other) const;
};

/// What a row says.
struct SchedulerRowText {
    enum class State : std::uint8_t { CanGo, Spins, Locked, Ended };

    QString name;
    /// What it does next, or why it cannot.
    QString deed;
    /// "line 7"; empty if `deed` has no one line, or names it.
    QString line;
    State state = State::CanGo;
    /// The timeline's mark for that kind of access.
    Mark mark = Mark::None;

    [[nodiscard]] QString sentence() const;
};

/// None unless the run is paused. They point into `trace`.
[[nodiscard]] std::vector<SchedulerRow> schedulerRowsOf(const Trace& trace, const SchedulerOutline& outline);
[[nodiscard]] SchedulerRowText textOfRow(const Trace& trace, const SchedulerRow& row);
/// The last access of the last move or, if it made none, its last arrival at a barrier.
[[nodiscard]] std::optional<EventIndex> eventOfLastMove(const Trace& trace);

} // namespace blockscope
