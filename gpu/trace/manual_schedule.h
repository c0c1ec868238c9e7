#pragma once

#include "gpu/trace/launch.h"

#include <vector>

namespace blockscope {

/// How far a move takes each lane group that it names.
enum class Reach : std::uint8_t {
    Step,         ///< Through one access, and on until just before the next, or into a barrier.
    UntilBlocked, ///< Step after step, until all that it names wait, spin or have ended.
    EndOfLaunch,  ///< The rest of this launch, by the ordinary schedule.
    EndOfRun,     ///< The rest of the run, by the ordinary schedule.
};

/// One choice of a user who is the simulator's scheduler. "gpu/trace/move_text.h" has its text form.
struct Move {
    Reach reach = Reach::Step;
    BlockId block{};
    /// In its block. Empty for the whole block.
    std::optional<std::uint32_t> warp;
    /// A bit per lane; 0 for the whole warp.
    std::uint32_t lanes = 0;

    bool operator==(const Move&) const = default;
};

enum class GroupState : std::uint8_t {
    Ready,
    Spinning,   ///< It can go, but would only read again what it has read before.
    Looping,    ///< It can go, but is in a loop that has touched no memory for long.
    AtBarrier,  ///< It waits for other threads of its block.
    AtWarpSync, ///< It waits for other lanes, in `__syncwarp`, a shuffle or a vote.
    Held,       ///< Its warp runs in lock-step, and another branch goes first.
    Ended,
};
template <>
struct EnumNames<GroupState> {
    static constexpr std::array kNames{"ready",        "spinning", "looping", "at-barrier",
                                       "at-warp-sync", "held",     "ended"};
};

/// Lanes of one warp that stand at the same instruction when the run pauses.
struct LaneGroup {
    BlockId block{};
    std::uint32_t warp = 0;
    std::uint32_t lanes = 0;
    GroupState state = GroupState::Ready;
    /// What it will do next, if it can go and that is known.
    std::optional<EventKind> next;
    /// Of `next`, or of the place where it waits.
    SourcePosition position;
    /// What the first lane's access touches.
    BufferId buffer = kNoBuffer;
    /// Lane by lane, where the access goes and what a store writes. A large launch leaves both empty.
    std::vector<std::int64_t> offsetsBytes;
    std::vector<std::uint64_t> values;
    /// Why it cannot go: "waits at the barrier on line 25 for warps 2, 3".
    std::string obstacle;

    [[nodiscard]] bool canGo() const { return state <= GroupState::Looping; }

    bool operator==(const LaneGroup&) const = default;
};

/// What became of the moves of a run, and what could go next if its last launch is `LaunchEnd::Paused`.
struct ManualRun {
    /// The text of all moves that were asked for.
    std::string moves;
    /// How many of them were made.
    std::uint32_t movesMade = 0;
    /// Why the next one was not, as a sentence; empty if all were.
    std::string refusal;
    /// The first event of the last move that was made; `kNoEvent` if it logged none.
    EventIndex lastMoveEvent = kNoEvent;
    /// Single lanes can be moved.
    bool independentLanes = false;
    /// Of the blocks that are on an SM, by block, warp and first lane.
    std::vector<LaneGroup> groups;
    /// The blocks that wait for room on an SM.
    std::optional<BlockRange> waitingBlocks;

    bool operator==(const ManualRun&) const = default;
};

} // namespace blockscope
