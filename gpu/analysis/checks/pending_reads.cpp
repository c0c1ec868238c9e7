#include "gpu/analysis/checks/pending_reads.h"

namespace blockscope {

void PendingReads::add(EventIndex read, const StreamPlace& place) {
    const Event& event = m_trace.events[read];
    const Key key(event.buffer, event.offsetBytes, place.stream, place.number, event.site);
    ++m_reads.try_emplace(key, Reads{read}).first->second.count;
    m_widestBytes = std::max<std::size_t>(m_widestBytes, m_trace.siteOf(event).sizeBytes);
}

void PendingReads::dismiss(BufferId buffer, ByteRange written, bool updates, const StreamClock& clock) {
    const std::size_t reach = written.begin - std::min(written.begin, m_widestBytes - 1);
    const Key end(buffer, written.end, {}, 0, {});
    auto entry = m_reads.lower_bound(Key(buffer, reach, {}, 0, {}));
    while (entry != m_reads.end() && entry->first < end) {
        const auto [ownBuffer, offset, stream, number, site] = entry->first;
        if (number < clock.of(stream)) {
            entry = m_reads.lower_bound(Key(buffer, offset, stream, clock.of(stream), {}));
            continue;
        }
        const Event& read = m_trace.events[entry->second.first];
        const bool races = usedBytesIn(read, m_trace.siteOf(read), written) != 0 &&
                           !(updates && read.kind == EventKind::Atomic);
        entry = races ? m_reads.erase(entry) : std::next(entry);
    }
}

void PendingReads::report(FindingGroups& findings) {
    for (const auto& [key, reads] : m_reads)
        findings.addAccesses(reads.first, reads.count);
    m_reads.clear();
}

} // namespace blockscope
