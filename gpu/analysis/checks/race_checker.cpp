#include "gpu/analysis/checks/race_checker.h"

#include <algorithm>

namespace blockscope {
namespace {

/// A search that takes fewer steps is not worth a shortcut.
constexpr std::size_t kShortSearchSteps = 64;

bool writeSameBytes(const Event& a, std::size_t aBytes, const Event& b, std::size_t bBytes) {
    const std::size_t end = std::min(a.offsetBytes + aBytes, b.offsetBytes + bBytes);
    for (std::size_t offset = std::max(a.offsetBytes, b.offsetBytes); offset < end; ++offset)
        if (writtenByte(a, offset) != writtenByte(b, offset))
            return false;
    return true;
}

} // namespace

std::optional<Severity> severityIfUnordered(const Trace& trace, const Event& a, const Event& b,
                                            bool isSameBlock) {
    const Site& aSite = trace.siteOf(a);
    const Site& bSite = trace.siteOf(b);
    if (!a.writes() && !b.writes())
        return std::nullopt;
    if (aSite.isAtomic() && bSite.isAtomic()) {
        const bool isCovered = std::min(aSite.scope, bSite.scope) > Scope::Block || isSameBlock;
        return isCovered ? std::nullopt : std::optional(Severity::Error);
    }
    const bool neitherIsPlain = aSite.ordering != Ordering::Weak && bSite.ordering != Ordering::Weak;
    const bool isLoadOfAtomic = (aSite.isAtomic() && !b.writes()) || (bSite.isAtomic() && !a.writes());
    const bool isOneValue = a.kind == EventKind::Store && b.kind == EventKind::Store &&
                            writeSameBytes(a, aSite.sizeBytes, b, bSite.sizeBytes);
    return neitherIsPlain || isLoadOfAtomic || isOneValue ? Severity::Warning : Severity::Error;
}

RaceChecker::RaceChecker(const Trace& trace, const Launch& launch, FindingGroups& races,
                         ToolkitCalls& toolkit, const UnloggedRelays* relays)
    : m_trace(trace), m_launch(launch), m_races(races), m_toolkit(toolkit), m_relays(relays),
      m_ranker(trace, launch), m_links(launch) {
    for (const Event& event : trace.eventsOf(launch)) {
        if (!event.touchesMemory())
            continue;
        Granules& granules = m_granules[indexOf(event.buffer)];
        if (const std::uint8_t size = trace.siteOf(event).sizeBytes; size > granules.sizeBytes)
            granules = {granules.canRace, size, static_cast<std::uint8_t>(-event.offsetBytes & (size - 1))};
        // The toolkit's own bookkeeping, such as the grid barrier's counter, is not the user's to fix.
        granules.canRace |= event.writes() && !trace.buffer(event.buffer).internal;
    }
}

template <typename PrecedenceOf>
bool RaceChecker::skipOrdered(EventIndex& at, std::size_t steps, PrecedenceOf precedenceOf) const {
    for (; steps > 0; --steps) {
        const Precedence precedence = at == kNoEvent ? Precedence::None : precedenceOf(at);
        if (precedence == Precedence::None)
            return true;
        if (precedence == Precedence::Synchronized)
            at = m_links[at].unordered;
        else
            at = m_trace.events[at].kind == EventKind::Atomic ? m_links[at].unlike : m_links[at].previous;
    }
    return false;
}

EventIndex RaceChecker::newestUnordered(EventIndex from, const SyncOrder& order) {
    // A shared copy has one block's accesses only, so this needs no look at an event that left the cache.
    if (m_checksShared && !order.hasAsyncCopies() && from < order.barrierEnd())
        return kNoEvent;
    const auto forThread = [&](EventIndex event) { return order.precedenceOf(event); };
    if (skipOrdered(from, kShortSearchSteps, forThread))
        return from;
    EventIndex& shortcut = m_shortcuts[order.block()].try_emplace(from, from).first->second;
    skipOrdered(shortcut, m_launch.eventCount,
                [&](EventIndex event) { return order.precedenceForBlock(event); });
    from = shortcut;
    skipOrdered(from, m_launch.eventCount, forThread);
    return from;
}

std::optional<Severity> RaceChecker::checkAgainst(const History& history, EventIndex index,
                                                  const SyncOrder& order) {
    const Event& event = m_trace.events[index];
    const Site& site = m_trace.siteOf(event);
    const Site& otherSite = m_trace.sites[indexOf(history.site)];
    if (!event.writes() && otherSite.kind == EventKind::Load)
        return std::nullopt;
    if (site.isAtomic() && otherSite.isAtomic() &&
        (std::min(site.scope, otherSite.scope) > Scope::Block ||
         (history.isFromOneBlock &&
          m_launch.blockOf(m_trace.events[history.newest].thread) == order.block())))
        return std::nullopt;
    std::optional<Severity> worst;
    // Only between two stores, one of them plain, does the severity depend on which access is met.
    const bool valuesMatter = event.kind == EventKind::Store && otherSite.kind == EventKind::Store &&
                              std::min(site.ordering, otherSite.ordering) == Ordering::Weak;
    for (EventIndex other = newestUnordered(history.newest, order); other != kNoEvent;) {
        if ((m_relays != nullptr && m_relays->mayOrder(other, index)) ||
            (order.locks() != nullptr && !order.locks()->provesRace(other, index)))
            break;
        const Event& earlier = m_trace.events[other];
        const auto severity =
            severityIfUnordered(m_trace, earlier, event, m_launch.blockOf(earlier.thread) == order.block());
        if (severity && severity > worst && !m_toolkit.dismissesRace(earlier, event, *severity)) {
            worst = severity;
            m_racing.insert(event.buffer);
            m_races.add({other}, {index}, *severity, m_ranker.rankOf(other, index));
        }
        if (severity == Severity::Error || (severity && !valuesMatter))
            break;
        other = newestUnordered(valuesMatter ? m_links[other].unlike : m_links[other].previous, order);
    }
    return worst;
}

void RaceChecker::check(EventIndex index, const BufferCopy& copy, const SyncOrder& order, CellMap* cells) {
    const Event& event = m_trace.events[index];
    const Granules granules = m_granules.at(indexOf(event.buffer));
    if (!granules.canRace)
        return;
    m_checksShared = m_trace.buffer(event.buffer).space == MemorySpace::Shared;
    Shadow& shadow = m_shadows[copy];
    const std::size_t position = std::size_t{granules.leadBytes} + event.offsetBytes;
    const std::size_t shift = position & (granules.sizeBytes - 1U);
    const auto bytes = static_cast<std::uint16_t>(m_trace.siteOf(event).usedBytes << shift);
    std::uint32_t& first = shadow.first[position >> std::countr_zero(granules.sizeBytes)];
    std::uint32_t own = 0;
    for (std::uint32_t* link = &first; *link != 0;) {
        const std::uint32_t at = *link;
        History& history = shadow.histories[at];
        own = history.site == event.site && history.bytes == bytes ? at : own;
        const auto severity =
            (history.bytes & bytes) != 0 ? checkAgainst(history, index, order) : std::nullopt;
        if (severity && cells != nullptr)
            markRace(*cells, m_trace.buffer(event.buffer), event, (history.bytes & bytes) >> shift,
                     *severity);
        // Where many lines race on the same bytes, one that is reported is forgotten: each further line would
        // otherwise cost a look at all the earlier ones.
        if (severity && own != at && (history.bytes & ~bytes) == 0 && m_races.racesWithManyLines({index}))
            *link = history.next;
        else
            link = &history.next;
    }
    if (own == 0) {
        shadow.histories.push_back({.newest = index, .next = first, .bytes = bytes, .site = event.site});
        first = static_cast<std::uint32_t>(shadow.histories.size() - 1);
        return;
    }
    append(shadow.histories[own], index, order);
}

void RaceChecker::append(History& history, EventIndex index, const SyncOrder& order) {
    const Event& event = m_trace.events[index];
    const Event& previous = m_trace.events[history.newest];
    const bool isAlike = event.kind == EventKind::Atomic
                             ? order.extendsSequenceOf(history.newest)
                             : event.kind == EventKind::Store && event.written() == previous.written();
    m_links.append(index, {history.newest, newestUnordered(history.newest, order),
                           isAlike ? m_links[history.newest].unlike : history.newest});
    if (history.isFromOneBlock && m_trace.siteOf(event).isAtomic())
        history.isFromOneBlock = m_launch.blockOf(previous.thread) == order.block();
    history.newest = index;
}

void RaceChecker::dropBlock(std::uint32_t launch, BlockId block) {
    m_shadows.dropBlock(m_trace, launch, block, [](const BufferCopy&, const Shadow&) {});
    m_shortcuts.erase(block);
}

} // namespace blockscope
