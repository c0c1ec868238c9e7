#pragma once

#include "gpu/trace/trace.h"

#include <algorithm>
#include <unordered_map>

namespace blockscope {

/// What is around one access: the rest of its thread, and what whole-block barriers put before and after it.
struct Surroundings {
    /// Nearest first.
    std::vector<const Event*> before;
    std::vector<const Event*> after;
};

/// Gives the surroundings of some accesses of one launch, for one pass over its log.
class SurroundingsIndex {
public:
    SurroundingsIndex(const Trace& trace, const Launch& launch, std::span<const EventIndex> accesses);

    /// `access` is one of those. Where a block has very many of them, each gets only the nearest events.
    [[nodiscard]] Surroundings around(const Event& access) const;

private:
    struct Entry {
        const Event* event = nullptr;
        /// How many whole-block barriers its thread had passed.
        std::uint32_t phase = 0;
    };
    struct Thread {
        std::uint32_t phase = 0;
        /// It made one of the accesses. No other thread lists its events.
        bool isAskedFor = false;
        std::vector<const Event*> events;
    };
    struct Block {
        std::size_t accesses = 0;
        std::vector<Entry> entries;
        /// By index in the block.
        std::vector<Thread> threads;
    };

    const Launch& m_launch;
    std::unordered_map<BlockId, Block> m_blocks;
};

/// The first of `events` that passes `test`, or null.
template <typename Test>
[[nodiscard]] const Event* firstOf(const std::vector<const Event*>& events, Test test) {
    const auto found = std::ranges::find_if(events, [&](const Event* event) { return test(*event); });
    return found == events.end() ? nullptr : *found;
}

} // namespace blockscope
