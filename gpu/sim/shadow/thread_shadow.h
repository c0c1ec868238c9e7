#pragma once

#include "gpu/device/shadow/shadow_state.h"
#include "gpu/platform/zeroed_bytes.h"
#include "gpu/sim/execution.h"

namespace blockscope::sim {

/// The shadow state of one more host thread. It shares the words of global memory with the others, without
/// locks: two threads can disturb each other only at a cell that both touch, and their own bitmaps of the
/// bytes that they used tell whether that is a conflict. Those conflicts are noted anyhow, since one ends
/// the launch.
class ThreadShadow {
public:
    /// `first` is the state of the thread that made the launch.
    ThreadShadow(const Execution& execution, const shadow::State& first);

    /// Call it after each batch of blocks, so that only the pages which they have used are visited later.
    void notePages();

    [[nodiscard]] const shadow::State& initialState() const { return m_state; }

    /// Adds what `own`, which began as `initialState()`, has found, but for its footprints.
    void addTo(shadow::State& first, const shadow::State& own);
    /// Call it after `addTo` of each, as their last use. Returns false if two threads' uses of a cell
    /// conflict.
    [[nodiscard]] static bool addFootprints(const shadow::State& first,
                                            std::span<ThreadShadow* const> others);

private:
    void addSharedConflictsTo(shadow::State& first) const;

    bool m_isReversed;
    shadow::State m_state;
    std::vector<std::uint64_t> m_sizesBytes;
    std::vector<ZeroedBytes>& m_spareBitmaps;
    ZeroedBytes m_bitmaps;
    /// By buffer: the pages that its bitmaps may have marks in.
    std::map<std::uint32_t, std::vector<IndexSet::Range>> m_pages;
    std::vector<shadow::BufferState> m_global;
    std::vector<shadow::BufferState> m_shared;
    std::vector<std::uint64_t> m_sharedWords;
    /// By shared variable, a bit for each byte.
    std::vector<std::vector<std::uint32_t>> m_sharedConflicts;
    std::vector<std::uint32_t> m_conflictBlocks;
    std::vector<shadow::Conflict> m_conflicts;
    std::vector<shadow::UseEntry> m_uses;
    /// Their pages in all batches but the latest.
    std::vector<shadow::UseEntry> m_earlierUses;
    std::vector<shadow::UseCounts> m_counts;
    std::vector<std::uint8_t> m_samples;
    shadow::Slot m_slot;
};

} // namespace blockscope::sim
