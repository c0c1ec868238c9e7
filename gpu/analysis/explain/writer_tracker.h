#pragma once

#include "gpu/analysis/explain/last_writes.h"

namespace blockscope {

/// Works out who wrote each cell last. The simulator's log has the true order. On a GPU a write stays a
/// candidate until synchronization puts another after it, or the final buffer shows another value.
class WriterTracker {
public:
    explicit WriterTracker(const Trace& trace) : m_trace(trace) {}

    /// Notes the store or atomic that `order` has entered.
    void noteWrite(EventIndex index, const BufferCopy& copy, const SyncOrder& order, CellMap& cells);
    /// Settles the candidates of a run on a GPU, and takes back the writers that the log does not prove.
    void finish(std::map<BufferCopy, CellMap>& cells);

private:
    [[nodiscard]] ByteRange bytesInCell(const Event& write, std::size_t cell) const;

    [[nodiscard]] bool matchesFinalBuffer(const Event& write, std::size_t cell) const;
    [[nodiscard]] bool isProved(EventIndex write, std::size_t cell) const;
    void findUnloggedWrites();
    void settle(const std::vector<EventIndex>& writes, std::size_t cell, CellMap& cells) const;

    const Trace& m_trace;
    PerCopy<LastWrites> m_candidates;
    /// Unlogged blocks may have written over any global write before this one.
    EventIndex m_firstProvable = 0;
    /// By buffer: for the bytes that transfers wrote, the first event after the last of them.
    std::map<BufferId, RangeMap> m_transferred;
};

} // namespace blockscope
