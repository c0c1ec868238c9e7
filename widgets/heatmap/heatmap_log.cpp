#include "widgets/heatmap/heatmap_log.h"

#include "gpu/analysis/footprint.h"
#include "gpu/analysis/order/partial_log.h"
#include "gpu/analysis/order/sync_order.h"

#include <algorithm>
#include <numeric>

namespace blockscope {
namespace {

/// A write looks back past this many that it does not replace. The rest stay candidates, which errs towards
/// doubt.
constexpr std::size_t kOverwriteReach = 32;

bool replacesBytesOf(const Trace& trace, EventIndex later, EventIndex earlier, std::size_t cell) {
    const Event& write = trace.events[later];
    return !changesNothing(write) && (CellBits::writtenBy(trace, trace.events[earlier], cell).mask &
                                      ~CellBits::writtenBy(trace, write, cell).mask) == 0;
}

} // namespace

CellBits CellBits::of(const Trace& trace, const Event& access, std::size_t cell,
                      const std::array<std::uint64_t, 2>& words) {
    const std::size_t cellBytes = sizeOf(trace.buffer(access.buffer).type);
    const ByteRange part =
        extentOf(access, trace.siteOf(access)).within({cell * cellBytes, (cell + 1) * cellBytes});
    if (part.begin >= part.end)
        return {};
    CellBits found;
    std::memcpy(&found.bits, std::as_bytes(std::span(words)).data() + (part.begin - access.offsetBytes),
                part.end - part.begin);
    const std::size_t shift = 8 * (part.begin - cell * cellBytes);
    return {found.bits << shift, ~std::uint64_t{0} >> (64 - 8 * (part.end - part.begin)) << shift};
}

CellLog::CellLog(const AnalyzedRun& run, const BufferCopy& copy, const std::stop_token& stop) {
    const Trace& trace = run.trace;
    const auto forEachEntry = [&](const auto& visit) {
        run.forEachAccess(copy, stop, [&](EventIndex index, const Event& event, std::uint32_t) {
            forEachCellUsed(trace, event, [&](std::size_t cell) {
                if (event.writes())
                    visit(m_writes, cell, index);
                if (event.reads())
                    visit(m_reads, cell, index);
            });
        });
    };
    // A counting sort. While it fills the lists, entry `cell + 1` moves from the cell's start to its end.
    for (Lists* lists : {&m_writes, &m_reads})
        lists->firsts.resize(trace.buffer(copy.buffer).cellCount() + 2);
    forEachEntry([](Lists& lists, std::size_t cell, EventIndex) { ++lists.firsts[cell + 2]; });
    m_mostWrites = std::ranges::max(m_writes.firsts);
    for (Lists* lists : {&m_writes, &m_reads}) {
        std::partial_sum(lists->firsts.begin(), lists->firsts.end(), lists->firsts.begin());
        lists->events.resize(lists->firsts.back());
    }
    forEachEntry([](Lists& lists, std::size_t cell, EventIndex index) {
        lists.events[lists.firsts[cell + 1]++] = index;
    });
    for (Lists* lists : {&m_writes, &m_reads})
        lists->firsts.pop_back();

    if (trace.run.backend != Backend::Gpu)
        return;
    m_overwriters.assign(m_writes.events.size(), kNoEvent);
    const std::vector<bool> isContested = findPlainOverwriters(trace);
    for (std::uint32_t launch = 0; launch < trace.launches.size(); ++launch)
        if (isContested[launch])
            findOrderedOverwriters(trace, copy, launch, stop);
}

std::vector<bool> CellLog::findPlainOverwriters(const Trace& trace) {
    std::vector<bool> isContested(trace.launches.size());
    for (std::size_t cell = 0; cell + 1 < m_writes.firsts.size(); ++cell) {
        const std::span<const EventIndex> writes = writesOf(cell);
        for (std::size_t i = 1; i < writes.size(); ++i) {
            const std::uint32_t launch = trace.launchIndexOf(writes[i]);
            if (writes[i - 1] < trace.launches[launch].firstEvent)
                continue;
            if (trace.events[writes[i]].thread == trace.events[writes[i - 1]].thread &&
                replacesBytesOf(trace, writes[i], writes[i - 1], cell))
                m_overwriters[m_writes.firsts[cell] + i - 1] = writes[i];
            else
                isContested[launch] = true;
        }
    }
    return isContested;
}

void CellLog::findOrderedOverwriters(const Trace& trace, const BufferCopy& copy, std::uint32_t launch,
                                     const std::stop_token& stop) {
    const Launch& own = trace.launches[launch];
    SyncOrder order(trace, own);
    const auto noteWrite = [&](EventIndex index, std::size_t cell) {
        const std::span<const EventIndex> writes = writesOf(cell);
        std::size_t at = std::ranges::lower_bound(writes, index) - writes.begin();
        // Those that it replaces do not count, so that one write after a barrier settles any number.
        for (std::size_t passed = 0; passed < kOverwriteReach && at-- > 0 && writes[at] >= own.firstEvent;) {
            EventIndex& overwriter = m_overwriters[m_writes.firsts[cell] + at];
            if (overwriter == kNoEvent && order.orders(writes[at]) &&
                replacesBytesOf(trace, index, writes[at], cell))
                overwriter = index;
            else
                ++passed;
        }
    };
    for (EventIndex index = own.firstEvent; index < own.firstEvent + own.eventCount; ++index) {
        if (index % 65536 == 0)
            throwIfStopped(stop);
        const Event& event = trace.events[index];
        if (!isLogged(trace, own, event.thread))
            continue;
        order.enter(index);
        if (event.touchesMemory() && event.writes() && copyOf(trace, event, launch, order.block()) == copy)
            forEachCellUsed(trace, event, [&](std::size_t cell) { noteWrite(index, cell); });
        order.leave();
    }
}

} // namespace blockscope
