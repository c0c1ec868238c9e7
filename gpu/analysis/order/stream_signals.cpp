#include "gpu/analysis/order/stream_signals.h"

#include "gpu/analysis/footprint.h"
#include "gpu/analysis/order/partial_log.h"

#include <algorithm>

namespace blockscope {
namespace {

bool publishesBeyondBlock(const Site& site) {
    return site.kind != EventKind::Load && site.ordering != Ordering::Weak && site.scope != Scope::Block;
}

} // namespace

StreamSignals::StreamSignals(const Trace& trace, OperationLists& lists)
    : m_trace(trace), m_lists(lists), m_canRelease(std::ranges::any_of(trace.sites, &Site::releases)),
      m_canAcquire(std::ranges::any_of(trace.sites, &Site::acquires)) {}

void StreamSignals::markReceived(const Signal& signal) {
    const auto [entry, isNew] = m_received.try_emplace(signal.operation->place->number, signal.end);
    entry->second = std::max(entry->second, signal.end);
    if (isNew)
        m_beforeReceived.join(*signal.operation->clock);
}

void StreamSignals::markAllReceived(Flags& flags) {
    for (; flags.receivedCount < flags.signals.size(); ++flags.receivedCount)
        markReceived(flags.signals[flags.receivedCount]);
}

bool StreamSignals::receiveFrom(BufferId buffer, ByteRange extent, bool isHost) {
    bool isFound = m_hasUnloggedSignals;
    Flags& flags = m_flags[buffer];
    (isHost ? flags.listsForHost : flags.lists).forEachIn(extent, [&](ByteRange, OperationLists::Link list) {
        const bool sawAll = m_lists.forEachConcurrent(list, *m_operation, [&](std::uint32_t index) {
            markReceived(flags.signals[index]);
            isFound = true;
        });
        if (!sawAll)
            markAllReceived(flags);
    });
    return isFound;
}

void StreamSignals::receive(const Operation& operation, const LaunchFootprint& footprint) {
    m_operation = &operation;
    m_observations.clear();
    m_firstReceipt.reset();
    if (const Transfer* transfer = operation.transfer) {
        // Of host code, only the first access may be logged, and a poll of a flag could be any.
        if ((!transfer->writes || operation.isHostCode()) && m_canRelease && !transfer->isPlain &&
            receiveFrom(transfer->buffer, extentOf(*transfer), true))
            m_firstReceipt = 0;
        return;
    }
    for (const Touch& touch : footprint.touches) {
        const Site& site = m_trace.sites[indexOf(touch.site)];
        if (!site.observes())
            continue;
        m_observations.emplace(touch.buffer, touch);
        if (site.scope != Scope::Block && footprint.lastAcquire >= touch.first &&
            receiveFrom(touch.buffer, touch.extent, false))
            m_firstReceipt = std::min(m_firstReceipt.value_or(kNoEvent), touch.first);
    }
    if (m_canAcquire && hasUnloggedBlocks(m_trace, m_trace.launches[operation.index])) {
        m_firstReceipt = 0;
        for (auto& [buffer, flags] : m_flags)
            markAllReceived(flags);
    }
}

void StreamSignals::addSignal(BufferId buffer, ByteRange extent, EventIndex end, bool reachesHost) {
    Flags& flags = m_flags[buffer];
    const auto index = static_cast<std::uint32_t>(flags.signals.size());
    flags.signals.push_back({m_operation, end});
    m_lists.push(flags.lists, extent, *m_operation, index);
    if (reachesHost)
        m_lists.push(flags.listsForHost, extent, *m_operation, index);
}

void StreamSignals::send(const LaunchFootprint& footprint) {
    const StreamPlace& place = *m_operation->place;
    if (m_firstReceipt && m_operation->isHostCode())
        m_hostReceiver = place.number;
    else if (m_firstReceipt)
        m_receivers.push_back(&place);
    for (const auto& [buffer, touch] : m_observations)
        m_observers[buffer].push_back(&place);
    if (const Transfer* transfer = m_operation->transfer) {
        if (transfer->writes && m_canAcquire && !m_operation->isHostCode())
            addSignal(transfer->buffer, extentOf(*transfer), 0, false);
        return;
    }
    std::vector<Touch> touches = footprint.touches;
    // Where two set one flag, the later one stands for both.
    std::ranges::sort(touches, {}, &Touch::last);
    for (const Touch& touch : touches)
        if (publishesBeyondBlock(m_trace.sites[indexOf(touch.site)]) && footprint.firstRelease <= touch.last)
            addSignal(touch.buffer, touch.extent, touch.last + 1, footprint.firstSystemRelease <= touch.last);
    // Unlogged blocks may have signalled anywhere.
    if (m_canRelease && hasUnloggedBlocks(m_trace, m_trace.launches[m_operation->index])) {
        markReceived({m_operation, kNoEvent});
        m_hasUnloggedSignals = true;
    }
}

bool StreamSignals::followsOneAfter(const Places& operations, const StreamPlace& earlier) const {
    const StreamClock& clock = *m_operation->clock;
    auto next = std::ranges::lower_bound(operations, clock.end(), {}, &StreamPlace::number);
    while (next != operations.begin() && (*--next)->number > earlier.number)
        if (clock.follows(**next))
            return true;
    return false;
}

/// An atomic or volatile write is before what follows a read that saw it, with no fence at all.
bool StreamSignals::mayHaveObserved(const Event& write, const StreamPlace& place, AccessRef later) const {
    if (!publishesBeyondBlock(m_trace.siteOf(write)))
        return false;
    const auto [begin, end] = m_observations.equal_range(write.buffer);
    if (std::any_of(begin, end, [&](const auto& entry) {
            return entry.second.first < later.index &&
                   entry.second.extent.overlaps(extentOf(write, m_trace.siteOf(write)));
        }))
        return true;
    const auto observers = m_observers.find(write.buffer);
    return observers != m_observers.end() && followsOneAfter(observers->second, place);
}

bool StreamSignals::mayOrder(AccessRef earlier, AccessRef later) const {
    if (m_received.empty() && m_observations.empty() && m_observers.empty())
        return false;
    const StreamPlace& place = placeOf(m_trace, earlier);
    if (!earlier.isTransfer && mayHaveObserved(m_trace.events[earlier.index], place, later))
        return true;
    const bool hasReceived =
        m_firstReceipt && (later.isTransfer ? m_operation->isHostCode() : *m_firstReceipt <= later.index);
    if (!hasReceived && m_hostReceiver <= place.number && !followsOneAfter(m_receivers, place))
        return false;
    const auto own = m_received.find(place.number);
    return m_beforeReceived.follows(place) ||
           (own != m_received.end() && !earlier.isTransfer && earlier.index < own->second);
}

void StreamSignals::clear() {
    m_hasUnloggedSignals = false;
    m_flags.clear();
    m_received.clear();
    m_beforeReceived = {};
    m_receivers.clear();
    m_observers.clear();
}

} // namespace blockscope
