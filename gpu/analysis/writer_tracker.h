#pragma once

#include "gpu/analysis/footprint.h"
#include "gpu/analysis/sync_order.h"

namespace blockscope {

/// Works out who wrote each cell last. The simulator's log has the true order. On a GPU a write stays a
/// candidate until synchronization puts another after it, or the final buffer shows another value.
class WriterTracker {
public:
    explicit WriterTracker(const Trace& trace) : m_trace(trace) {}

    /// Notes the store or atomic that `order` has entered.
    void noteWrite(EventIndex index, const BufferCopy& copy, const SyncOrder& order, CellMap& cells);
    /// Settles the candidates of a run on a GPU.
    void finish(std::map<BufferCopy, CellMap>& cells);

private:
    struct Candidate {
        EventIndex write = kNoEvent;
        std::uint32_t next = 0;
    };
    struct Candidates {
        /// By cell; an index into `entries`, whose entry 0 ends a list. The newest comes first.
        std::vector<std::uint32_t> first;
        std::vector<Candidate> entries{1};
    };
    struct ByteRange {
        std::size_t begin = 0;
        std::size_t end = 0;
    };

    [[nodiscard]] ByteRange bytesInCell(const Event& write, std::size_t cell) const;
    void addCandidate(Candidates& candidates, std::size_t cell, EventIndex index, const SyncOrder& order);
    void settle(const std::vector<EventIndex>& writes, std::size_t cell, CellMap& cells) const;

    const Trace& m_trace;
    PerCopy<Candidates> m_candidates;
};

} // namespace blockscope
