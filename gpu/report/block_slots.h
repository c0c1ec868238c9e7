#pragma once

#include "gpu/analysis/analysis.h"

#include <unordered_map>

namespace blockscope {

/// Gives each block of a trace a slot on its SM, which later blocks use again once it has ended. A track for
/// each slot, unlike one for each block, keeps a large grid as small as the device.
class BlockSlots {
public:
    struct Stay {
        std::uint32_t launch = 0;
        BlockId block{};
        std::uint16_t sm = 0;
        /// Holds all of the block's events: `end` is after the last.
        TimeSpan time;
        /// Index into `slots()`.
        std::uint32_t slot = 0;
    };

    struct Slot {
        std::uint16_t sm = 0;
        /// Among those of its SM.
        std::uint32_t number = 0;
        /// The most that one of its blocks has.
        std::uint32_t warps = 0;
        /// Set if no other block has the slot, in any launch.
        std::optional<BlockId> onlyBlock;
    };

    BlockSlots(const Trace& trace, const Analysis& analysis);

    /// By SM.
    [[nodiscard]] const std::vector<Slot>& slots() const { return m_slots; }
    /// By launch.
    [[nodiscard]] const std::vector<Stay>& stays() const { return m_stays; }
    /// The block must have logged an event.
    [[nodiscard]] const Stay& stayOf(std::uint32_t launch, BlockId block) const;

private:
    void gatherStays(const Trace& trace);
    void assignSlots(const Trace& trace);

    std::vector<Slot> m_slots;
    std::vector<Stay> m_stays;
    /// For each launch, indexes into `m_stays`.
    std::vector<std::unordered_map<BlockId, std::size_t>> m_stayIndexes;
};

} // namespace blockscope
