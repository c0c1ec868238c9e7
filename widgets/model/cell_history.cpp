#include "widgets/model/cell_history.h"

#include "gpu/analysis/cell_bytes.h"
#include "widgets/model/detail_requests.h"

#include <algorithm>

namespace blockscope {
namespace {

/// A transfer between two launches counts as made with the first event of the second.
std::pair<std::uint64_t, EventIndex> placeInTime(const AnalyzedRun& whole, CellAccess access) {
    const Trace& trace = whole.trace;
    EventIndex index = access.index;
    if (access.byHost) {
        const std::uint32_t launch = whole.transfers()[access.index].launchesBefore;
        index = launch < trace.launches.size() ? trace.launches[launch].firstEvent : kNoEvent;
    }
    return {index < trace.events.size() ? trace.events[index].time : ~std::uint64_t{0}, index};
}

std::vector<CellAccess> writesByTime(const CellHistory& history) {
    const AnalyzedRun& whole = history.run->whole();
    std::vector<CellAccess> writes;
    for (std::size_t row = history.beforeStart; row < history.beforeEnd; ++row)
        if (const CellAccess access = history.accesses[row]; access.byHost
                                                                 ? whole.transfers()[access.index].writes
                                                                 : whole.trace.events[access.index].writes())
            writes.push_back(access);
    if (whole.trace.run.backend == Backend::Gpu)
        std::stable_sort(writes.begin(), writes.end(), [&whole](CellAccess a, CellAccess b) {
            return placeInTime(whole, a) < placeInTime(whole, b);
        });
    return writes;
}

} // namespace

CellHistory findCellHistory(const RunPointer& run, const BufferCopy& copy, std::size_t cell,
                            const std::stop_token& stop) {
    CellHistory history{run, copy, cell};
    const Trace& trace = run->whole().trace;
    const Buffer& buffer = trace.buffer(copy.buffer);
    const ByteRange bytes = bytesOfCell(buffer, cell);
    const std::size_t endLaunch = run->firstLaunch + run->trace.launches.size();
    // `launch` is the access's own, or the one after a transfer.
    const auto add = [&](CellAccess access, std::size_t launch) {
        history.accesses.push_back(access);
        history.beforeStart += launch < run->firstLaunch + (access.byHost ? 1 : 0) ? 1 : 0;
        history.beforeEnd += launch < endLaunch || !run->cutFrom ? 1 : 0;
    };
    const std::span<const Transfer> transfers = run->transfers();
    std::uint32_t next = 0;
    const auto addTransfersBefore = [&](std::size_t launch) {
        for (; next < transfers.size() && transfers[next].launchesBefore <= launch; ++next)
            if (transfers[next].buffer == copy.buffer && touches(transfers[next], bytes))
                add({true, next}, transfers[next].launchesBefore);
    };
    run->whole().forEachAccess(copy, stop, [&](EventIndex index, const Event& event, std::uint32_t launch) {
        if (usedBytesIn(event, trace.siteOf(event), bytes) != 0) {
            addTransfersBefore(launch);
            add({false, index}, launch);
        }
    });
    addTransfersBefore(trace.launches.size());
    history.writes = writesByTime(history);
    const bool isShared = buffer.space == MemorySpace::Shared;
    for (std::uint32_t launch = 0; launch < trace.launches.size(); ++launch) {
        if ((isShared && launch != copy.launch) ||
            !summaryTouches(trace, trace.launches[launch], copy.buffer, false))
            continue;
        const bool isWhole = isShared ? run->whole().coverageOf(copy) == Coverage::Whole
                                      : logsEveryAccess(run->whole(), launch, copy.buffer, cell);
        (isWhole ? history.fetchedLaunches : history.sparseLaunches).push_back(launch);
    }
    return history;
}

const Transfer* CellHistory::lastWriteIfHosts() const {
    // A write that the log lacks may have come since.
    if (!run->analysis.incompleteReasons.empty())
        return nullptr;
    if (const BlockWriter::Kind writer = run->whole().summarizedWriterOf(copy.buffer, cell).kind;
        writer != BlockWriter::Kind::None && (writer != BlockWriter::Kind::Host || run->cutFrom))
        return nullptr;
    for (std::size_t row = beforeEnd; row-- > 0;) {
        const auto [byHost, index] = accesses[row];
        if (byHost ? run->transfers()[index].writes : run->whole().trace.events[index].writes())
            return byHost ? &run->transfers()[index] : nullptr;
    }
    return nullptr;
}

std::optional<EventIndex> CellHistory::visibleEvent(CellAccess access) const {
    const EventIndex index = access.index - run->firstEvent();
    return !access.byHost && index < run->trace.events.size() ? std::optional(index) : std::nullopt;
}

bool CellHistory::hasHappened(CellAccess access, const Moment& moment) const {
    if (access.byHost && run->transfers()[access.index].launchesBefore <= run->firstLaunch)
        return true;
    const EventIndex index = placeInTime(run->whole(), access).second;
    const std::optional<EventIndex> shown = visibleEvent({false, index});
    return shown ? moment.includes(*shown, run->trace.events[*shown]) : index < run->firstEvent();
}

} // namespace blockscope
