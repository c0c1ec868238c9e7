#include "gpu/analysis/explain/cell_log.h"

#include "gpu/analysis/explain/detail.h"
#include "gpu/analysis/order/partial_log.h"

#include <algorithm>
#include <numeric>

namespace blockscope {

CellLog::CellLog(const Trace& trace, const SharedAccessIndex& shared, const BufferCopy& copy,
                 const std::stop_token& stop)
    : m_trace(&trace), m_copy(copy), m_firstSlots(trace.buffer(copy.buffer).cellCount() / kCellsPerPage + 1) {
    const auto forEachEntry = [&](const auto& visit) {
        forEachAccess(trace, shared, copy, stop, [&](EventIndex index, const Event& event, std::uint32_t) {
            forEachCellUsed(trace, event, [&](std::size_t cell) {
                if (event.writes())
                    visit(m_writes, cell, index);
                if (event.reads())
                    visit(m_reads, cell, index);
            });
        });
    };
    std::size_t slotCount = 0;
    const auto addPage = [&] {
        slotCount += kCellsPerPage;
        for (Lists* lists : {&m_writes, &m_reads})
            lists->firsts.resize(slotCount + 2);
    };
    // A counting sort. While it fills the lists, entry `slot + 1` moves from the cell's start to its end.
    addPage();
    forEachEntry([&](Lists& lists, std::size_t cell, EventIndex) {
        if (std::size_t& first = m_firstSlots[cell / kCellsPerPage]; first == 0) {
            first = slotCount;
            addPage();
        }
        ++lists.firsts[slotOf(cell) + 2];
    });
    m_mostWrites = std::ranges::max(m_writes.firsts);
    for (Lists* lists : {&m_writes, &m_reads}) {
        std::partial_sum(lists->firsts.begin(), lists->firsts.end(), lists->firsts.begin());
        lists->events.resize(lists->firsts.back());
    }
    forEachEntry([this](Lists& lists, std::size_t cell, EventIndex index) {
        lists.events[lists.firsts[slotOf(cell) + 1]++] = index;
    });
    if (trace.run.backend != Backend::Gpu)
        return;
    m_overwriters.assign(m_writes.events.size(), kNoEvent);
    std::vector<bool> writesAgain(trace.launches.size());
    for (std::size_t slot = 0; slot < slotCount; ++slot)
        if (const std::span<const EventIndex> writes = m_writes.of(slot); writes.size() > 1)
            for (const EventIndex write : writes.subspan(1))
                writesAgain[trace.launchIndexOf(write)] = true;
    for (std::uint32_t launch = 0; launch < trace.launches.size(); ++launch)
        if (writesAgain[launch])
            findOverwriters(launch, stop);
}

void CellLog::findOverwriters(std::uint32_t launch, const std::stop_token& stop) {
    const Trace& trace = *m_trace;
    // Of a summarized launch, only the blocks that have all of their events are read.
    Launch own = trace.launches[launch];
    const bool isSummarized = std::exchange(own.summary, std::nullopt).has_value();
    SyncOrder order(trace, own);
    LastWrites last;
    const auto noteWrite = [&](EventIndex index, std::size_t cell) {
        last.replace(trace, cell, index, order, [&](EventIndex older) {
            const EventIndex* entry = &*std::ranges::lower_bound(writesOf(cell), older);
            m_overwriters[entry - m_writes.events.data()] = index;
        });
        last.add(cell, index);
    };
    for (EventIndex index = own.firstEvent; index < own.firstEvent + own.eventCount; ++index) {
        if (index % 65536 == 0 && stop.stop_requested())
            throw Cancelled();
        const Event& event = trace.events[index];
        if (isSummarized ? isSparse(event) : !isLogged(trace, own, event.thread))
            continue;
        order.enter(index);
        if (event.touchesMemory() && event.writes() && !changesNothing(event) &&
            copyOf(trace, event, launch, order.block()) == m_copy)
            forEachCellUsed(trace, event, [&](std::size_t cell) { noteWrite(index, cell); });
        order.leave();
    }
}

std::size_t CellLog::countHappened(std::span<const EventIndex> events, const Moment& moment) const {
    const auto happened = [&](EventIndex event) { return moment.includes(event, m_trace->events[event]); };
    if (m_trace->run.backend == Backend::Gpu)
        return std::ranges::count_if(events, happened);
    return std::partition_point(events.begin(), events.end(), happened) - events.begin();
}

void CellLog::applyWrites(CellNow& now, std::size_t cell, EventIndex first, const Moment& moment) const {
    if (m_trace->run.backend == Backend::Gpu)
        applyUnordered(now, cell, first, moment);
    else
        applyInOrder(now, cell, first, moment);
}

void CellLog::applyInOrder(CellNow& now, std::size_t cell, EventIndex first, const Moment& moment) const {
    const Trace& trace = *m_trace;
    const std::span<const EventIndex> writes = writesOf(cell);
    std::uint64_t open = CellBits::wholeMask(trace.buffer(m_copy.buffer).type);
    for (std::size_t at = countHappened(writes, moment); at-- > 0 && writes[at] >= first && open != 0;) {
        const Event& write = trace.events[writes[at]];
        if (changesNothing(write))
            continue;
        if (now.facts.candidates == 0)
            now.facts = {writes[at], 1, 1, now.facts.race};
        const CellBits written = CellBits::writtenBy(trace, write, cell);
        now.bits = (now.bits & ~(written.mask & open)) | (written.bits & open);
        open &= ~written.mask;
    }
    if (open == 0 || (now.facts.candidates > 0 && trace.buffer(m_copy.buffer).space == MemorySpace::Shared))
        now.value = CellNow::Value::Known;
}

void CellLog::applyUnordered(CellNow& now, std::size_t cell, EventIndex first, const Moment& moment) const {
    const Trace& trace = *m_trace;
    const std::span<const EventIndex> writes = writesOf(cell);
    const std::span<const EventIndex> overwriters =
        std::span(m_overwriters).subspan(m_writes.firsts[slotOf(cell)], writes.size());
    const auto hasHappened = [&](EventIndex event) { return moment.includes(event, trace.events[event]); };
    const std::uint64_t whole = CellBits::wholeMask(trace.buffer(m_copy.buffer).type);
    // The bytes that the writes of the launch at hand have set, and those of which they disagree.
    std::uint64_t set = 0;
    std::uint64_t doubted = 0;
    std::uint64_t covered = 0;
    EventIndex launchEnd = 0;
    for (std::size_t at = 0; at < writes.size(); ++at) {
        const Event& write = trace.events[writes[at]];
        if (writes[at] < first || !hasHappened(writes[at]) || changesNothing(write) ||
            (overwriters[at] != kNoEvent && hasHappened(overwriters[at])))
            continue;
        if (writes[at] >= launchEnd) {
            const Launch& launch = trace.launches[trace.launchIndexOf(writes[at])];
            launchEnd = launch.firstEvent + launch.eventCount;
            now.facts = {writes[at], 1, 1, now.facts.race};
            set = 0;
        } else if (write.thread != trace.events[now.facts.writer].thread) {
            now.facts.candidates = 2;
            const Launch& launch = trace.launches[trace.launchIndexOf(writes[at])];
            if (launch.blockOf(write.thread) != launch.blockOf(trace.events[now.facts.writer].thread))
                now.facts.candidateBlocks = 2;
        } else {
            now.facts.writer = writes[at];
        }
        const CellBits written = CellBits::writtenBy(trace, write, cell);
        doubted = (doubted & (set | ~written.mask)) | ((now.bits ^ written.bits) & written.mask & set);
        now.bits = (now.bits & ~written.mask) | written.bits;
        set |= written.mask;
        covered |= written.mask;
    }
    if (doubted != 0)
        now.value = CellNow::Value::InDoubt;
    else if (covered == whole || (covered != 0 && trace.buffer(m_copy.buffer).space == MemorySpace::Shared))
        now.value = CellNow::Value::Known;
}

} // namespace blockscope
