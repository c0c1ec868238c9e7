#include "gpu/record/suspect_logs.h"

#include "gpu/analysis/footprint.h"

#include <algorithm>

namespace blockscope {
namespace {

IndexSet::Range rangeOf(const Event& access, const Site& site) {
    const ByteRange extent = extentOf(access, site);
    return {extent.begin, extent.end};
}

bool holdsAny(const BufferBytes& bytes, const Event& access, const Site& site) {
    const auto found = bytes.find(access.buffer);
    if (found == bytes.end() || !found->second.intersects(rangeOf(access, site)))
        return false;
    bool isHeld = false;
    forEachByte(access, site.usedBytes,
                [&](std::size_t byte) { isHeld = isHeld || found->second.contains(byte); });
    return isHeld;
}

} // namespace

bool SuspectLogs::isShared(BufferId buffer) const {
    return m_trace.buffer(buffer).space == MemorySpace::Shared;
}

LogFilter SuspectLogs::withBlocks(LogFilter part) const {
    const auto shared =
        std::ranges::count_if(part.watched, [&](const auto& each) { return isShared(each.first); });
    part.globalBlocks = shared < std::ssize(part.watched) ? m_allBlocks : IndexSet();
    if (shared == 0)
        part.sharedBlocks = {};
    return part;
}

std::vector<LogFilter> SuspectLogs::halvesOf(const LogFilter& part) const {
    std::vector<LogFilter> halves(2, part);
    const auto& [buffer, bytes] = *part.watched.begin();
    if (part.watched.size() > 1) {
        halves[0].watched = {{buffer, bytes}};
        halves[1].watched.erase(buffer);
    } else if (isShared(buffer) && part.sharedBlocks.count() > 1) {
        const IndexSet::Range blocks = part.sharedBlocks.extent();
        halves[0].sharedBlocks = part.sharedBlocks & IndexSet(0, (blocks.begin + blocks.end) / 2);
        halves[1].sharedBlocks = part.sharedBlocks - halves[0].sharedBlocks;
    } else if (IndexSet lower = bytes.lowerHalf(); lower != bytes) {
        halves[1].watched[buffer] = bytes - lower;
        halves[0].watched[buffer] = std::move(lower);
    } else {
        return {};
    }
    return {withBlocks(halves[1]), withBlocks(halves[0])};
}

LogFilter SuspectLogs::widened(LogFilter filter) const {
    for (auto& [buffer, bytes] : filter.watched)
        if (isShared(buffer) || m_suspects.unwritten.contains(buffer))
            bytes = bytes.widened(kAccessReachBytes + 1) & IndexSet(0, m_trace.buffer(buffer).sizeBytes());
    return filter;
}

void SuspectLogs::watch(LogFilter& filter, const Event& access) const {
    const IndexSet::Range bytes = rangeOf(access, m_trace.siteOf(access));
    const std::uint64_t block = indexOf(m_launch.blockOf(access.thread));
    filter.watched[access.buffer] |= IndexSet(bytes.begin, bytes.end);
    (isShared(access.buffer) ? filter.sharedBlocks : filter.globalBlocks) |= IndexSet(block, block + 1);
}

bool SuspectLogs::isUnjudgedRead(const Event& event, const LogFilter& part) const {
    if (event.kind != EventKind::Load || !m_suspects.unwritten.contains(event.buffer))
        return false;
    const Site& site = m_trace.siteOf(event);
    return site.ordering == Ordering::Weak && !holdsAny(part.watched, event, site) &&
           !part.wholeBlocks.contains(indexOf(m_launch.blockOf(event.thread))) &&
           holdsAny(m_suspects.unwritten, event, site) && !holdsAny(m_suspects.initialized, event, site) &&
           !holdsAny(m_suspects.shadow.conflicts, event, site);
}

bool SuspectLogs::computesWithUnwritten(const Event& read, const Site& site) {
    // The analysis does not know what earlier launches wrote, so the part of a read has to be found here.
    bool isFound = false;
    forEachByte(
        read, site.usedBytes & (site.computedBytes | m_launch.followedLoadAt(read.site).computedBytes),
        [&, &written = m_writtenInLog[read.buffer]](std::size_t byte) {
            isFound |= m_suspects.unwritten.at(read.buffer).contains(byte) &&
                       (written.at(byte / IndexSet::kWordBits) >> byte % IndexSet::kWordBits & 1) == 0;
        });
    return isFound;
}

bool SuspectLogs::mayReadUnwritten(const Event& event, const LogFilter& part, bool hasEveryWrite) {
    if (!event.reads() || m_trace.buffer(event.buffer).initialized)
        return false;
    const Site& site = m_trace.siteOf(event);
    if (!holdsAny(part.watched, event, site))
        return false;
    if (isShared(event.buffer))
        return hasEveryWrite;
    // Where a cell has no conflict, no write that the log lacks can come before the read or race with it.
    return holdsAny(m_suspects.unwritten, event, site) &&
           (!holdsAny(m_suspects.initialized, event, site) || computesWithUnwritten(event, site)) &&
           ((hasEveryWrite && part.globalBlocks == m_allBlocks) ||
            !holdsAny(m_suspects.shadow.conflicts, event, site));
}

void SuspectLogs::markReads(std::span<Event> events, const LogFilter& part, bool hasEveryWrite) {
    m_writtenInLog.clear();
    for (Event& event : events) {
        event.flags |= kWithinLaunch | (mayReadUnwritten(event, part, hasEveryWrite) ? kMayReadUnwritten : 0);
        if (event.writes() && holdsAny(m_suspects.unwritten, event, m_trace.siteOf(event)))
            forEachByte(event, m_trace.siteOf(event).usedBytes,
                        [&, &written = m_writtenInLog[event.buffer]](std::size_t byte) {
                            written[byte / IndexSet::kWordBits] |= std::uint64_t{1}
                                                                   << byte % IndexSet::kWordBits;
                        });
    }
}

void SuspectLogs::keepExamples(std::vector<Event>& events, const LogFilter& examples,
                               const std::set<ThreadId>& readers, bool ordersBlocks) const {
    const IndexSet blocks = examples.blocks();
    std::erase_if(events, [&](const Event& event) {
        const Site& site = m_trace.siteOf(event);
        const bool isOfExample = blocks.contains(indexOf(m_launch.blockOf(event.thread)));
        if (event.isAccess() && site.ordering == Ordering::Weak) {
            const auto bytes = examples.watched.find(event.buffer);
            const IndexSet::Range own = rangeOf(event, site);
            const std::uint64_t reach = readers.empty() ? 0 : kAccessReachBytes + 1;
            return !isOfExample || bytes == examples.watched.end() ||
                   !bytes->second.intersects({own.begin - std::min(own.begin, reach), own.end + reach});
        }
        return !isOfExample && !ordersBlocks;
    });
    events.shrink_to_fit();
    // The writes that dismissed other reads may be gone.
    for (Event& event : events)
        if (event.isAccess() &&
            (!readers.contains(event.thread) || !holdsAny(examples.watched, event, m_trace.siteOf(event))))
            event.flags &= ~kMayReadUnwritten;
}

} // namespace blockscope
