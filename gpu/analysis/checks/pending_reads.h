#pragma once

#include "gpu/analysis/checks/finding_groups.h"
#include "gpu/analysis/footprint.h"
#include "gpu/analysis/order/operations.h"

namespace blockscope {

/// Reads of unwritten global memory by launches that have ended, which a write of a concurrent operation
/// issued later may yet turn into races.
class PendingReads {
public:
    explicit PendingReads(const Trace& trace) : m_trace(trace) {}

    [[nodiscard]] bool isEmpty() const { return m_reads.empty(); }
    void add(EventIndex read, const StreamPlace& place);
    /// Forgets the reads that race with a write by the operation of `clock`. An atomic that `updates` what
    /// it finds does not initialize it for another atomic.
    void dismiss(BufferId buffer, ByteRange written, bool updates, const StreamClock& clock);
    void dismissAll() { m_reads.clear(); }
    void report(FindingGroups& findings);

private:
    /// The buffer, the offset, the launch's stream and number, and the site.
    using Key = std::tuple<BufferId, std::size_t, StreamId, std::uint32_t, SiteId>;
    struct Reads {
        EventIndex first = kNoEvent;
        std::uint32_t count = 0;
    };

    const Trace& m_trace;
    std::map<Key, Reads> m_reads;
    std::size_t m_widestBytes = 1;
};

} // namespace blockscope
