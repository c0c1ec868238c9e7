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

StreamSignals::StreamSignals(const Trace& trace)
    : m_trace(trace), m_canRelease(std::ranges::any_of(trace.sites, &Site::releases)),
      m_canAcquire(std::ranges::any_of(trace.sites, &Site::acquires)) {}

void StreamSignals::markReceived(const Signal& signal) {
    Signal& newest = m_received.try_emplace(signal.place->stream, signal).first->second;
    if (std::pair(signal.place->number, signal.end) > std::pair(newest.place->number, newest.end))
        newest = signal;
}

bool StreamSignals::receiveFrom(BufferId buffer, ByteRange extent, bool isHost) {
    bool isFound = m_hasUnloggedSignals;
    const auto signals = m_signalsAt.find(buffer);
    if (signals == m_signalsAt.end())
        return isFound;
    for (const auto& [stream, ranges] : signals->second) {
        const std::uint32_t firstNumber = m_clock.of(stream);
        ranges.forEachIn(extent, [&](ByteRange, std::uint32_t index) {
            const Signal& signal = m_signals[index];
            if (signal.place->number < firstNumber || (isHost && !signal.reachesHost))
                return;
            markReceived(signal);
            isFound = true;
        });
    }
    return isFound;
}

void StreamSignals::receive(const Operation& operation, const StreamClock& clock,
                            const LaunchFootprint& footprint) {
    m_operation = operation;
    m_clock = clock;
    m_observations.clear();
    m_firstReceipt.reset();
    if (const Transfer* transfer = operation.transfer) {
        // Of host code, only the first access may be logged, and a poll of a flag could be any.
        if ((!transfer->writes || operation.isHostCode()) && m_canRelease &&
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
        for (; m_signalsMarked < m_signals.size(); ++m_signalsMarked)
            markReceived(m_signals[m_signalsMarked]);
    }
}

void StreamSignals::addSignal(BufferId buffer, ByteRange extent, const Signal& signal) {
    m_signalsAt[buffer][signal.place->stream].assign(extent, static_cast<std::uint32_t>(m_signals.size()));
    m_signals.push_back(signal);
}

void StreamSignals::send(const LaunchFootprint& footprint) {
    const StreamPlace& place = *m_operation.place;
    if (m_firstReceipt && m_operation.isHostCode())
        m_hostReceiver = place.number;
    else if (m_firstReceipt)
        m_receivers[place.stream].push_back(place.number);
    for (const auto& [buffer, touch] : m_observations)
        m_observers[buffer][place.stream].push_back(place.number);
    if (const Transfer* transfer = m_operation.transfer) {
        if (transfer->writes && m_canAcquire && !m_operation.isHostCode())
            addSignal(transfer->buffer, extentOf(*transfer), {&place});
        return;
    }
    std::vector<Touch> touches = footprint.touches;
    // Where two set one flag, the later one stands for both.
    std::ranges::sort(touches, {}, &Touch::last);
    for (const Touch& touch : touches)
        if (publishesBeyondBlock(m_trace.sites[indexOf(touch.site)]) && footprint.firstRelease <= touch.last)
            addSignal(touch.buffer, touch.extent,
                      {&place, touch.last + 1, footprint.firstSystemRelease <= touch.last});
    // Unlogged blocks may have signalled anywhere.
    if (m_canRelease && hasUnloggedBlocks(m_trace, m_trace.launches[m_operation.index])) {
        markReceived({&place, kNoEvent});
        m_hasUnloggedSignals = true;
    }
}

bool StreamSignals::followsOneAfter(const ByStream& operations, const StreamPlace& earlier) const {
    return std::ranges::any_of(operations, [&](const auto& ofStream) {
        const auto next = std::ranges::upper_bound(ofStream.second, earlier.number);
        return next != ofStream.second.end() && *next < m_clock.of(ofStream.first);
    });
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
        m_firstReceipt && (later.isTransfer ? m_operation.isHostCode() : *m_firstReceipt <= later.index);
    if (!hasReceived && m_hostReceiver <= place.number && !followsOneAfter(m_receivers, place))
        return false;
    return std::ranges::any_of(m_received, [&](const auto& entry) {
        const Signal& signal = entry.second;
        return signal.place == &place ? !earlier.isTransfer && earlier.index < signal.end
                                      : signal.place->number > place.number && signal.place->follows(place);
    });
}

void StreamSignals::clear() {
    m_signals.clear();
    m_signalsMarked = 0;
    m_hasUnloggedSignals = false;
    m_signalsAt.clear();
    m_received.clear();
    m_receivers.clear();
    m_observers.clear();
}

} // namespace blockscope
