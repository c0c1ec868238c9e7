#include "gpu/analysis/order/overlap_order.h"

#include "gpu/analysis/cell_bytes.h"
#include "gpu/analysis/footprint.h"

#include <utility>

namespace blockscope {
namespace {

/// What the number for a key of a clock is above: the known events of a thread or a block, the known
/// operations of a stream, the observed writes of a flag, or the known accesses of any host thread.
enum class KeyOf : std::uint8_t { Thread = 1, Block, Warp, Stream, Flag, Host };

std::uint64_t clockKey(KeyOf kind, std::uint32_t id = 0, std::uint32_t launch = 0) {
    return std::uint64_t{indexOf(kind)} << 60 | std::uint64_t{launch} << 32 | id;
}

/// The last whose key is below `below`, or null.
template <typename Value>
const Value* lastBelow(const std::map<std::uint32_t, Value>& values, std::uint32_t below) {
    const auto after = values.lower_bound(below);
    return after == values.begin() ? nullptr : &std::prev(after)->second;
}

} // namespace

void OverlapOrder::ThreadClocks::join(const ThreadClocks& other) {
    known.join(other.known);
    for (std::size_t scope = 0; scope < fenced.size(); ++scope) {
        fenced[scope].join(other.fenced[scope]);
        seen[scope].join(other.seen[scope]);
    }
}

OverlapOrder::OverlapOrder(const Trace& trace, std::span<const Operation> operations) : m_trace(trace) {
    for (const Operation& operation : operations) {
        if (operation.transfer != nullptr)
            continue;
        for (const Event& event : trace.eventsOf(trace.launches[operation.index])) {
            if (!event.touchesMemory() && event.kind != EventKind::Fence)
                continue;
            const Site& site = trace.siteOf(event);
            if (site.scope == Scope::System && (site.acquires() || site.releases()))
                m_withSystemScope.insert(operation.index);
            if (site.observes() && trace.buffer(event.buffer).space == MemorySpace::Global)
                m_flags.try_emplace({0, event.buffer, event.offsetBytes},
                                    Flag{static_cast<std::uint32_t>(m_flags.size() + 1), site.sizeBytes});
        }
    }
    if (!trace.program)
        return;
    for (const Resumption& resumption : trace.program->resumptions)
        m_resumed.insert(resumption.launch);
    for (const HostFunctionEnd& end : trace.program->hostFunctionEnds)
        m_functions[end.function.stream][end.function.below - 1] = &end;
}

Clock OverlapOrder::endOfLast(StreamId stream, std::uint32_t below) const {
    const auto ends = m_ends.find(stream);
    const Clock* const end = ends == m_ends.end() ? nullptr : lastBelow(ends->second, below);
    return end == nullptr ? Clock() : *end;
}

void OverlapOrder::begin(const Operation& operation) {
    const StreamPlace& place = *operation.place;
    Clock start;
    for (const auto& [stream, ends] : m_ends)
        start.join(endOfLast(stream, operation.clock->of(stream)));
    for (const auto& [stream, functions] : m_functions)
        if (const HostFunctionEnd* const* const end = lastBelow(functions, operation.clock->of(stream))) {
            start.raise(clockKey(KeyOf::Host), (*end)->number);
            for (const StreamMark& mark : (*end)->after)
                start.join(endOfLast(mark.stream, mark.below));
        }
    Clock& end = m_ends[place.stream][place.number];
    end.join(start);
    end.raise(clockKey(KeyOf::Stream, indexOf(place.stream)), place.number + 1);
    if (operation.isHostCode())
        end.raise(clockKey(KeyOf::Host), place.number + 1);
    (operation.transfer != nullptr ? m_ofTransfer : m_starts[operation.index]) = std::move(start);
}

std::uint64_t OverlapOrder::blockKeyOf(const Operation& launch, ThreadId thread) const {
    return clockKey(KeyOf::Block, indexOf(m_trace.launches[launch.index].blockOf(thread)), launch.index);
}

bool OverlapOrder::isKnown(const Clock& clock, const Stamp& earlier) const {
    const StreamPlace& place = *earlier.operation->place;
    if (m_operation->clock->follows(place) ||
        place.number < clock.at(clockKey(KeyOf::Stream, indexOf(place.stream))))
        return true;
    const EventIndex index = earlier.access.index;
    if (earlier.access.isTransfer)
        return false;
    const ThreadId thread = m_trace.events[index].thread;
    return index < clock.at(clockKey(KeyOf::Thread, indexOf(thread), earlier.operation->index)) ||
           index < clock.at(blockKeyOf(*earlier.operation, thread)) ||
           (earlier.flag != 0 && earlier.write <= clock.at(clockKey(KeyOf::Flag, earlier.flag)));
}

bool OverlapOrder::hostThreadsMayOrder(const Stamp& earlier) const {
    if (earlier.operation->isHostCode())
        return earlier.operation->place->number < m_known->at(clockKey(KeyOf::Host));
    return m_operation->transfer != nullptr && isKnown(m_knownToHost, earlier);
}

template <typename Visit>
void OverlapOrder::forEachFlagOf(const Transfer& transfer, Visit visit) {
    const ByteRange extent = extentOf(transfer);
    const auto end = m_flags.lower_bound({0, transfer.buffer, extent.end});
    for (auto flag = m_flags.lower_bound(
             {0, transfer.buffer, static_cast<std::int64_t>(extent.begin) - kAccessReachBytes});
         flag != end; ++flag)
        if (const auto offset = static_cast<std::size_t>(std::get<2>(flag->first));
            touches(transfer, {offset, offset + flag->second.sizeBytes}))
            visit(flag->second);
}

void OverlapOrder::enter(const Operation& transfer) {
    m_operation = &transfer;
    m_known = &m_ofTransfer;
    if ((transfer.transfer->writes && !transfer.transfer->isUpdate) || transfer.transfer->isPlain)
        return;
    Clock acquired;
    forEachFlagOf(*transfer.transfer, [&](const Flag& flag) {
        if (!transfer.isHostCode() && !flag.isForCopies)
            return;
        acquired.raise(clockKey(KeyOf::Flag, flag.number), flag.writes);
        acquired.join(transfer.isHostCode() ? flag.forSystem : flag.forDevice);
    });
    m_ends[transfer.place->stream][transfer.place->number].join(acquired);
    // A copy takes its bytes in no order, so a flag among them guards none of the others.
    if (transfer.isHostCode())
        m_ofTransfer.join(acquired);
}

void OverlapOrder::leaveTransfer() {
    const Transfer& transfer = *m_operation->transfer;
    const Clock& end = m_ends[transfer.place.stream][transfer.place.number];
    if (m_operation->isHostCode())
        m_knownToHost.join(end);
    if (!transfer.writes)
        return;
    forEachFlagOf(transfer, [&](Flag& flag) {
        const bool isOnlyFlag = extentOf(transfer).end - transfer.offsetBytes <= flag.sizeBytes;
        flag = {.number = flag.number,
                .sizeBytes = flag.sizeBytes,
                .writes = flag.writes + 1,
                .forSystem = m_operation->isHostCode() || isOnlyFlag ? end : m_ofTransfer,
                .isFromHost = m_operation->isHostCode()};
        flag.forDevice = flag.isFromHost ? Clock() : flag.forSystem;
    });
}

void OverlapOrder::enter(const Operation& launch, EventIndex index) {
    const Event& event = m_trace.events[index];
    m_operation = &launch;
    m_index = index;
    m_threadKey = clockKey(KeyOf::Thread, indexOf(event.thread), launch.index);
    m_blockKey = blockKeyOf(launch, event.thread);
    const auto [entry, isNew] = m_threads.try_emplace(m_threadKey);
    m_thread = &entry->second;
    m_known = &m_thread->known;
    // The start of a launch is a fence of system scope.
    if (isNew)
        m_thread->fenced.fill(m_thread->known = m_starts[launch.index]);
    // Arrivals are logged before the wait, so all are in the log when the first thread goes on.
    if (m_thread->waitsIn && event.kind != EventKind::Stopped)
        openBarrier(BarrierName(*m_thread->waitsIn));
}

void OverlapOrder::openBarrier(const BarrierName& name) {
    BarrierPhase barrier = std::move(m_barriers.extract(name).mapped());
    if (barrier.isOfWholeBlock)
        barrier.brought.known.raise(m_blockKey, m_index);
    for (const std::uint64_t thread : barrier.waiting)
        m_threads[thread] = {barrier.brought, std::nullopt};
}

void OverlapOrder::arrive(const Event& event) {
    const std::uint32_t inBlock = m_trace.launches[m_operation->index].indexInBlock(event.thread);
    const BarrierName name =
        event.kind == EventKind::WarpSync
            ? BarrierName(
                  clockKey(KeyOf::Warp, indexOf(event.thread) - inBlock % kWarpSize, m_operation->index),
                  event.kind, event.value)
            : BarrierName(m_blockKey, EventKind::Barrier, event.value);
    BarrierPhase& barrier = m_barriers[name];
    barrier.brought.join(*m_thread);
    barrier.isOfWholeBlock = event.kind == EventKind::Barrier && event.value2 == 0;
    if (!barrier.isOfWholeBlock)
        barrier.brought.known.raise(m_threadKey, m_index);
    if (event.kind == EventKind::BarrierArrive)
        return;
    barrier.waiting.push_back(m_threadKey);
    m_thread->waitsIn = name;
}

Clock OverlapOrder::snapshot() const {
    Clock clock = m_thread->known;
    clock.raise(m_threadKey, m_index + 1);
    return clock;
}

void OverlapOrder::applyFence(const Site& site) {
    for (std::size_t scope = 0; site.acquires() && scope <= indexOf(site.scope); ++scope)
        m_thread->known.join(m_thread->seen[scope]);
    if (site.releases())
        std::fill_n(m_thread->fenced.begin(), indexOf(site.scope) + 1, snapshot());
}

/// An atomic of device scope serves as a flag for the host too, if a fence of system scope goes with it.
void OverlapOrder::observe(const Flag& flag, const Site& site) {
    ScopedClocks& seen = m_thread->seen;
    m_thread->known.raise(clockKey(KeyOf::Flag, flag.number), flag.writes);
    if (const auto own = flag.forBlocks.find(m_blockKey); own != flag.forBlocks.end())
        (site.acquires() ? m_thread->known : seen[indexOf(Scope::Block)]).join(own->second);
    if (site.scope == Scope::Block)
        return;
    (site.acquires() ? m_thread->known : seen[indexOf(Scope::Device)]).join(flag.forDevice);
    if (flag.isFromHost)
        (site.acquires() && site.scope == Scope::System ? m_thread->known : seen[indexOf(Scope::System)])
            .join(flag.forSystem);
}

void OverlapOrder::publish(Flag& flag, const Site& site) {
    ScopedClocks released = m_thread->fenced;
    if (site.releases())
        std::fill_n(released.begin(), indexOf(site.scope) + 1, snapshot());
    if (const Clock& forBlock = released[indexOf(Scope::Block)]; !forBlock.isEmpty())
        flag.forBlocks[m_blockKey].join(forBlock);
    if (site.scope == Scope::Block)
        return;
    flag.forDevice.join(released[indexOf(Scope::Device)]);
    flag.forSystem.join(released[indexOf(Scope::System)]);
}

void OverlapOrder::applyAccess(const Event& event, Stamp& stamp) {
    const Site& site = m_trace.siteOf(event);
    if (site.ordering == Ordering::Weak && !event.writes())
        return;
    const Address address{m_trace.buffer(event.buffer).space == MemorySpace::Shared ? m_blockKey : 0,
                          event.buffer, event.offsetBytes};
    const auto found =
        site.ordering == Ordering::Weak
            ? m_flags.find(address)
            : m_flags
                  .try_emplace(address, Flag{static_cast<std::uint32_t>(m_flags.size() + 1), site.sizeBytes})
                  .first;
    if (found == m_flags.end())
        return;
    Flag& flag = found->second;
    if (site.observes())
        observe(flag, site);
    if (!event.writes())
        return;
    // A release sequence goes on through read-modify-writes, and through later stores of the same thread.
    if (site.ordering == Ordering::Weak || (event.kind == EventKind::Store && flag.lastWriter != m_threadKey))
        flag = {flag.number, flag.sizeBytes, flag.writes};
    flag.lastWriter = m_threadKey;
    flag.isForCopies =
        m_resumed.contains(m_operation->index) || (event.kind == EventKind::Store && site.isAtomic());
    if (site.ordering == Ordering::Weak)
        return;
    publish(flag, site);
    stamp.flag = flag.number;
    stamp.write = ++flag.writes;
}

Stamp OverlapOrder::leave() {
    if (m_operation->transfer != nullptr) {
        leaveTransfer();
        return {m_operation, {m_operation->index, true}};
    }
    Stamp stamp{m_operation, {m_index}};
    const Event& event = m_trace.events[m_index];
    if (event.touchesMemory()) {
        applyAccess(event, stamp);
    } else if (event.kind == EventKind::Fence) {
        applyFence(m_trace.siteOf(event));
    } else if (event.kind >= EventKind::Barrier && event.kind <= EventKind::WarpSync) {
        arrive(event);
    } else if (event.kind == EventKind::ThreadEnd) {
        // The end of a launch is a fence of system scope.
        Clock& end = m_ends[m_operation->place->stream][m_operation->place->number];
        end.join(m_thread->known);
        for (const Clock& seen : m_thread->seen)
            end.join(seen);
        m_threads.erase(m_threadKey);
    }
    return stamp;
}

} // namespace blockscope
