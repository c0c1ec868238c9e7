#include "tests/analysis/reference.h"

#include <algorithm>

namespace blockscope::proof {
namespace {

std::byte byteWrittenBy(const Event& write, std::size_t offset) {
    return bytesOf(write.written()).at(offset - write.offsetBytes);
}

template <typename Holds>
bool holdsForEachByte(std::uint64_t bytes, Holds holds) {
    for (; bytes != 0; bytes &= bytes - 1)
        if (!holds(static_cast<std::size_t>(std::countr_zero(bytes))))
            return false;
    return true;
}

/// An atomic that builds on what the cell held.
bool updates(const Site& site) {
    return site.kind == EventKind::Atomic && (site.resultIsUsed || site.instruction != "atom.exch");
}

} // namespace

Reference::Reference(const RandomTrace& run) : m_trace(run.trace) {
    for (const Event& event : m_trace.events) {
        const std::uint32_t launch = m_trace.launchIndexOf(static_cast<EventIndex>(m_facts.size()));
        Facts facts{event, &m_trace.siteOf(event), launch, m_trace.launches[launch].blockOf(event.thread)};
        if (event.isAccess()) {
            const bool isShared = m_trace.buffer(event.buffer).space == MemorySpace::Shared;
            facts.copy = isShared ? BufferCopy{event.buffer, launch, facts.block} : BufferCopy{event.buffer};
            facts.bytes = std::uint64_t{facts.site->usedBytes} << event.offsetBytes;
        }
        m_facts.push_back(facts);
    }
    const Edges none(m_facts.size());
    const Edges flow = flowEdges(run.phases);
    Edges seen;
    for (EventIndex read = 0; read < m_facts.size(); ++read)
        seen.push_back(writesSeenBy(read));
    // Fences pair up with the accesses that program order and barriers alone put around them.
    close(flow, none, none);
    close(flow, synchronizationEdges(seen), seen);
    for (EventIndex b = 0; b < m_facts.size(); ++b)
        for (EventIndex a = 0; a < b && m_facts[b].bytes != 0; ++a)
            if (const auto severity = raceOf(a, b))
                m_races.emplace_back(a, b, *severity);
}

std::uint64_t Reference::overlap(EventIndex a, EventIndex b) const {
    const std::uint64_t bytes = m_facts[a].bytes & m_facts[b].bytes;
    return bytes != 0 && m_facts[a].copy == m_facts[b].copy ? bytes : 0;
}

/// Program order, barriers and warp syncs. The result lists the edges into each event.
Reference::Edges Reference::flowEdges(const std::vector<TrueBarrierPhase>& phases) const {
    Edges edges(m_facts.size());
    std::vector<EventIndex> next(m_facts.size(), kNoEvent);
    std::map<std::pair<std::uint32_t, ThreadId>, EventIndex> last;
    for (EventIndex index = 0; index < m_facts.size(); ++index) {
        const auto [entry, isFirst] =
            last.try_emplace({m_facts[index].launch, m_facts[index].event.thread}, index);
        if (!isFirst) {
            edges[index].push_back(entry->second);
            next[entry->second] = index;
        }
        entry->second = index;
    }
    for (const TrueBarrierPhase& barrier : phases)
        for (const EventIndex waiter : barrier.waiters)
            for (const EventIndex source : barrier.sources)
                edges.at(next[waiter]).push_back(source);
    return edges;
}

/// The atomic and volatile writes under a read that only read-modify-writes of the same bytes have followed.
std::vector<EventIndex> Reference::writesSeenBy(EventIndex read) const {
    std::vector<EventIndex> seen;
    const auto extentOf = [&](EventIndex index) { return m_facts[index].bytes; };
    for (EventIndex write = 0; write < read && m_facts[read].site->observes(); ++write) {
        bool isSeen = m_facts[write].event.writes() && m_facts[write].site->ordering != Ordering::Weak &&
                      m_facts[write].launch == m_facts[read].launch && overlap(write, read) != 0;
        for (EventIndex other = write + 1; other < read && isSeen; ++other)
            if (m_facts[other].event.writes() && overlap(write, other) != 0)
                isSeen = m_facts[other].event.kind == EventKind::Atomic && extentOf(other) == extentOf(write);
        if (isSeen)
            seen.push_back(write);
    }
    return seen;
}

/// From each release at or before a write to each acquire at or after a read that saw it. Between blocks all
/// four need more than block scope.
Reference::Edges Reference::synchronizationEdges(const Edges& seen) const {
    Edges releases(m_facts.size());
    Edges acquires(m_facts.size());
    for (EventIndex access = 0; access < m_facts.size(); ++access) {
        for (EventIndex other = 0; other < m_facts.size() && m_facts[access].bytes != 0; ++other) {
            const bool isFence = m_facts[other].event.kind == EventKind::Fence;
            const Event& own = m_facts[access].event;
            const Event& earlier = m_facts[other].event;
            const bool isOwnWriteThere = other < access && m_facts[other].bytes != 0 && earlier.writes() &&
                                         earlier.thread == own.thread && earlier.buffer == own.buffer &&
                                         earlier.offsetBytes == own.offsetBytes;
            if (m_facts[other].site->releases() &&
                (other == access || isOwnWriteThere || (isFence && m_before[access][other])))
                releases[access].push_back(other);
            if (m_facts[other].site->acquires() && (other == access || (isFence && m_before[other][access])))
                acquires[access].push_back(other);
        }
    }
    const auto isWide = [&](EventIndex index) { return m_facts[index].site->scope != Scope::Block; };
    std::vector<EventSet> pairs(m_facts.size());
    Edges edges(m_facts.size());
    for (EventIndex read = 0; read < m_facts.size(); ++read)
        for (const EventIndex write : seen[read])
            for (const EventIndex release : releases[write])
                for (const EventIndex acquire : acquires[read])
                    if (!pairs[acquire][release] &&
                        (m_facts[write].block == m_facts[read].block ||
                         (isWide(release) && isWide(write) && isWide(read) && isWide(acquire)))) {
                        pairs[acquire].set(release);
                        edges[acquire].push_back(release);
                    }
    return edges;
}

/// Every edge points forward in the log, so one pass closes them. What an access acquires or sees holds
/// only once it is done: it might as well have run before the write that it saw.
void Reference::close(const Edges& flow, const Edges& synchronization, const Edges& seen) {
    m_before.assign(m_facts.size(), {});
    std::vector<EventSet> done(m_facts.size());
    for (EventIndex index = 0; index < m_facts.size(); ++index) {
        for (const EventIndex source : flow[index])
            m_before[index] |= done[source];
        done[index] = m_before[index];
        done[index].set(index);
        for (const EventIndex release : synchronization[index])
            done[index] |= done[release];
        for (const EventIndex write : seen[index])
            done[index].set(write);
    }
}

std::optional<Severity> Reference::raceOf(EventIndex a, EventIndex b) const {
    const Facts& x = m_facts[a];
    const Facts& y = m_facts[b];
    if (overlap(a, b) == 0 || (!x.event.writes() && !y.event.writes()) || happensBefore(a, b) ||
        m_trace.buffer(x.event.buffer).internal)
        return std::nullopt;
    if (x.site->isAtomic() && y.site->isAtomic()) {
        const bool isTooNarrow =
            x.block != y.block && (x.site->scope == Scope::Block || y.site->scope == Scope::Block);
        return isTooNarrow ? std::optional(Severity::Error) : std::nullopt;
    }
    for (const auto& [one, other] : {std::pair(&x, &y), std::pair(&y, &x)}) {
        const bool isVolatile = one->site->ordering == Ordering::Volatile;
        if (isVolatile && (other->site->ordering == Ordering::Volatile || other->site->isAtomic()))
            return Severity::Warning;
        if (one->event.kind == EventKind::Load && one->site->ordering == Ordering::Weak &&
            other->site->isAtomic())
            return Severity::Warning;
    }
    const bool isOneValue = x.event.kind == EventKind::Store && y.event.kind == EventKind::Store &&
                            holdsForEachByte(overlap(a, b), [&](std::size_t offset) {
                                return byteWrittenBy(x.event, offset) == byteWrittenBy(y.event, offset);
                            });
    return isOneValue ? Severity::Warning : Severity::Error;
}

bool Reference::readsGarbage(EventIndex read) const {
    const Facts& facts = m_facts[read];
    if ((facts.event.kind != EventKind::Load && !updates(*facts.site)) ||
        m_trace.buffer(facts.event.buffer).initialized)
        return false;
    for (EventIndex write = 0; write < m_facts.size(); ++write) {
        if (write == read || !m_facts[write].event.writes() || overlap(write, read) == 0)
            continue;
        const bool bothUpdate = updates(*facts.site) && updates(*m_facts[write].site);
        if (write < read || (!happensBefore(read, write) && !bothUpdate))
            return false;
    }
    return true;
}

std::map<GroupKey, Group> Reference::groups() const {
    const auto keyOf = [&](FindingKind kind, EventIndex a, EventIndex b) {
        const auto [low, high] = std::minmax(m_facts[a].site->position.line, m_facts[b].site->position.line);
        return GroupKey(kind, m_facts[a].event.buffer, low, high);
    };
    std::map<GroupKey, Group> groups;
    std::map<GroupKey, std::set<EventIndex>> counted;
    const auto add = [&](const GroupKey& key, EventIndex access, Severity severity) {
        counted[key].insert(access);
        groups[key] = {std::max(groups[key].severity, severity), counted[key].size()};
    };
    for (const auto& [a, b, severity] : m_races)
        add(keyOf(FindingKind::Race, a, b), b, severity);
    for (EventIndex read = 0; read < m_facts.size(); ++read)
        if (readsGarbage(read))
            add(keyOf(FindingKind::UninitializedRead, read, read), read, Severity::Error);
    return groups;
}

std::map<CellKey, Severity> Reference::racyCells() const {
    std::map<CellKey, Severity> cells;
    for (const auto& [a, b, severity] : m_races) {
        const BufferCopy& copy = m_facts[a].copy;
        for (std::uint64_t bytes = overlap(a, b); bytes != 0; bytes &= bytes - 1) {
            Severity& worst =
                cells[{copy, std::countr_zero(bytes) / sizeOf(m_trace.buffer(copy.buffer).type)}];
            worst = std::max(worst, severity);
        }
    }
    return cells;
}

std::vector<EventIndex> Reference::possibleLastWrites(const CellKey& cell) const {
    const Buffer& buffer = m_trace.buffer(cell.first.buffer);
    const std::uint64_t cellBytes = ((std::uint64_t{1} << sizeOf(buffer.type)) - 1)
                                    << cell.second * sizeOf(buffer.type);
    std::vector<EventIndex> writes;
    for (EventIndex index = 0; index < m_facts.size(); ++index) {
        const Facts& facts = m_facts[index];
        const bool changesNothing =
            facts.event.kind == EventKind::Atomic && facts.event.value == facts.event.value2;
        if (!facts.event.writes() || changesNothing || facts.copy != cell.first ||
            (facts.bytes & cellBytes) == 0)
            continue;
        std::erase_if(writes, [&](EventIndex older) {
            return happensBefore(older, index) && (m_facts[older].bytes & cellBytes & ~facts.bytes) == 0;
        });
        if (buffer.after.empty() || holdsForEachByte(facts.bytes & cellBytes, [&](std::size_t offset) {
                return byteWrittenBy(facts.event, offset) == buffer.after[offset];
            }))
            writes.push_back(index);
    }
    return writes;
}

} // namespace blockscope::proof
