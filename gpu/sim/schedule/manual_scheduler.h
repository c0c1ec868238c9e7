#pragma once

#include "gpu/sim/execution.h"

#include <list>
#include <stop_token>

namespace blockscope::sim {

/// Makes a user's moves on the resident blocks.
class ManualScheduler {
public:
    ManualScheduler(Execution& execution, std::list<Block>& blocks, std::stop_token stop)
        : m_execution(execution), m_blocks(blocks), m_stop(std::move(stop)) {}

    /// A sentence, if the move is not possible. `waiting` are the blocks that have not started.
    [[nodiscard]] std::string refusalOf(const Move& move, const std::optional<BlockRange>& waiting);
    /// Takes a possible move that names a block. Throws `Cancelled`.
    void make(const Move& move);
    /// Throws `Cancelled`.
    [[nodiscard]] std::vector<LaneGroup> groups();

private:
    /// Null if it is not resident.
    [[nodiscard]] Block* blockOf(const Move& move) const;
    /// Those that the move names, having looked ahead.
    [[nodiscard]] std::span<Warp> warpsOf(const Move& move);
    [[nodiscard]] std::string refusalInBlock(const Move& move);
    /// Each group that can go makes one step. Returns the work that this took, 0 if none could.
    std::uint32_t playRound(const Move& move);
    void throwIfStopped() const;

    Execution& m_execution;
    std::list<Block>& m_blocks;
    std::stop_token m_stop;
};

} // namespace blockscope::sim
