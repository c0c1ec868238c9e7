#pragma once

#include "gpu/analysis/order/stream_clock.h"
#include "gpu/device/shadow/shadow_plan.h"

#include <map>

namespace blockscope {

/// Remembers the bytes that launches and copies used until the host has waited for them, and finds those on
/// which one conflicts with an earlier one that nothing puts before it.
class ConcurrentFootprints {
public:
    struct Operation {
        /// Into `Trace::launches`; empty for a transfer.
        std::optional<std::uint32_t> launch;
        /// The same for operations of one kernel, or transfers of one line, which give the same findings.
        std::uint32_t origin = 0;
    };
    struct Overlap {
        Operation earlier;
        IndexSet bytes;
    };

    /// With the newest operations that conflict, a few for each origin.
    [[nodiscard]] std::vector<Overlap> overlapsOf(BufferId buffer, const Footprint& footprint,
                                                  const StreamPlace& place, const StreamClock& clock) const;
    void add(BufferId buffer, Footprint footprint, const StreamPlace& place, const StreamClock& clock,
             const Operation& operation);
    void forget(BufferId buffer) { m_buffers.erase(buffer); }
    /// The host has waited for all operations with a lower number.
    void forgetBefore(std::uint32_t number);

private:
    struct Entry {
        StreamMark mark;
        Operation operation;
        Footprint footprint;
        /// The entries from this index up to this one all happen before it.
        std::size_t firstOrdered = 0;
        /// The highest `mark.below` so far. Work that was held up comes out of order.
        std::uint32_t newestBelow = 0;
    };
    struct Users {
        /// The oldest first. Some may be empty or settled.
        std::vector<Entry> entries;
        /// Level 0 has the union of each 16 entries, level 1 that of each 16 of those, and so on.
        std::vector<std::vector<Footprint>> unions;
        /// By stream, the indexes of its last few entries.
        std::map<StreamId, std::vector<std::size_t>> recent;
        std::size_t sizeWhenCompacted = 0;

        void append(Entry entry);
        /// The number of entries that end at `end` and are known not to conflict with `footprint`; may be 0.
        [[nodiscard]] std::size_t harmlessBefore(std::size_t end, const Footprint& footprint) const;
        /// Without the entries that are empty or below `settled`.
        [[nodiscard]] Users compacted(std::uint32_t settled) &&;
    };

    std::map<BufferId, Users> m_buffers;
    /// Of entries that are no longer among their stream's last few.
    std::uint64_t m_scatteredRuns = 0;
    std::uint32_t m_settled = 0;
    /// One past the newest number.
    std::uint32_t m_end = 0;
};

} // namespace blockscope
