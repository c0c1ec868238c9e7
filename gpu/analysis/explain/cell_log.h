#pragma once

#include "gpu/analysis/explain/copy_accesses.h"
#include "gpu/analysis/explain/last_writes.h"
#include "gpu/analysis/explain/moment.h"
#include "gpu/support/error.h"

namespace blockscope {

/// What can be proved about one cell at one moment.
struct CellNow {
    enum class Value : std::uint8_t {
        /// Garbage, or not kept.
        Unknown,
        Known,
        /// Writes that nothing orders, or that were not logged, leave more than one possible.
        InDoubt,
    };

    Value value = Value::Unknown;
    std::uint64_t bits = 0;
    /// Its last write is behind it, so it holds what it will at the end.
    bool isFinal = false;
    /// The writer at this moment, and the worst race of the whole run. Mid-run on a GPU, counts above 1 only
    /// mean "several".
    CellFacts facts;
};

/// The accesses to one copy of a buffer, by cell and in log order. With it, any moment of the run can be
/// looked up without replaying what came before. It must not outlive its trace.
class CellLog {
public:
    /// Throws `Cancelled`.
    CellLog(const Trace& trace, const SharedAccessIndex& shared, const BufferCopy& copy,
            const std::stop_token& stop);

    [[nodiscard]] std::span<const EventIndex> writesOf(std::size_t cell) const {
        return m_writes.of(slotOf(cell));
    }
    [[nodiscard]] std::span<const EventIndex> readsOf(std::size_t cell) const {
        return m_reads.of(slotOf(cell));
    }
    [[nodiscard]] std::size_t mostWrites() const { return m_mostWrites; }

    /// `events` are in log order.
    [[nodiscard]] std::size_t countHappened(std::span<const EventIndex> events, const Moment& moment) const;
    /// Lays the cell's writes from `first` on, as far as they have happened, over `now`.
    void applyWrites(CellNow& now, std::size_t cell, EventIndex first, const Moment& moment) const;

private:
    static constexpr std::size_t kCellsPerPage = 256;

    struct Lists {
        /// By slot, then the total.
        std::vector<std::size_t> firsts;
        std::vector<EventIndex> events;

        [[nodiscard]] std::span<const EventIndex> of(std::size_t slot) const {
            return {events.data() + firsts[slot], firsts[slot + 1] - firsts[slot]};
        }
    };

    [[nodiscard]] std::size_t slotOf(std::size_t cell) const {
        return m_firstSlots[cell / kCellsPerPage] + cell % kCellsPerPage;
    }
    void findOverwriters(std::uint32_t launch, const std::stop_token& stop);
    void applyInOrder(CellNow& now, std::size_t cell, EventIndex first, const Moment& moment) const;
    void applyUnordered(CellNow& now, std::size_t cell, EventIndex first, const Moment& moment) const;

    const Trace* m_trace;
    BufferCopy m_copy;
    /// By page of cells. Those with no access share the first slots, so a large buffer costs little.
    std::vector<std::size_t> m_firstSlots;
    Lists m_writes;
    Lists m_reads;
    /// GPU only. For each of `m_writes.events`, a write that is proved to replace it, or `kNoEvent`.
    std::vector<EventIndex> m_overwriters;
    std::size_t m_mostWrites = 0;
};

} // namespace blockscope
