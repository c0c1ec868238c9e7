#include "widgets/model/step.h"

#include "gpu/analysis/wording/phrases.h"
#include "widgets/model/run_wording.h"

#include <algorithm>

namespace blockscope {
namespace {

/// True if the event at `index` is a further lane of the request before it.
bool continuesRequest(const Trace& trace, const Launch& launch, EventIndex index) {
    const Event& event = trace.events[index];
    const Event& before = trace.events[index - 1];
    const std::uint32_t gap = indexOf(event.thread) - indexOf(before.thread);
    return (event.flags & kStartsRequest) == 0 && event.site == before.site && event.kind == before.kind &&
           event.time == before.time && gap > 0 && gap <= launch.indexInBlock(event.thread) % kWarpSize;
}

/// "a[2080..2111]" or "P[4][0..7]", and "P[4][0] to P[5][7]" across rows.
QString cellRangeName(const Buffer& buffer, std::int64_t first, std::int64_t last) {
    const auto size = static_cast<std::int64_t>(sizeOf(buffer.type));
    const QString from = qtText(cellPhrase(buffer, first * size));
    const QString to = qtText(cellPhrase(buffer, last * size));
    const qsizetype subscript = from.lastIndexOf('[') + 1;
    return to.lastIndexOf('[') + 1 == subscript && to.startsWith(from.left(subscript))
               ? from.chopped(1) + ".." + to.mid(subscript)
               : QObject::tr("%1 to %2").arg(from, to);
}

/// "a[2080..2111]", or "32 cells of a[0..992]" where there are gaps.
QString cellsOfStep(const Trace& trace, std::span<const Event> lanes) {
    const Event& first = lanes.front();
    if (first.buffer == kNoBuffer)
        return qtText(cellPhrase(trace, first));
    if (!std::ranges::all_of(lanes, [&first](const Event& lane) { return lane.buffer == first.buffer; }))
        return QObject::tr("several buffers");
    const Buffer& buffer = trace.buffer(first.buffer);
    const auto size = static_cast<std::int64_t>(sizeOf(buffer.type));
    const auto cellAt = [size](std::int64_t byte) { return (byte < 0 ? byte - size + 1 : byte) / size; };
    std::vector<std::int64_t> cells;
    for (const Event& lane : lanes)
        for (std::int64_t cell = cellAt(lane.offsetBytes);
             cell <= cellAt(lane.offsetBytes + std::max<int>(1, trace.siteOf(lane).sizeBytes) - 1); ++cell)
            cells.push_back(cell);
    std::ranges::sort(cells);
    cells.erase(std::unique(cells.begin(), cells.end()), cells.end());
    if (cells.size() == 1)
        return accessedCellName(trace, first);
    const QString range = cellRangeName(buffer, cells.front(), cells.back());
    return cells.back() - cells.front() + 1 == std::ssize(cells)
               ? range
               : QObject::tr("%1 cells of %2").arg(numberText(cells.size()), range);
}

/// With its value. The access covers exactly one cell.
QString deedOnOneCell(const Trace& trace, const Event& access, const QString& cell) {
    const auto text = [&](std::uint64_t bits) {
        return qtText(cellText(trace.buffer(access.buffer).type, std::as_bytes(std::span(&bits, 1)), 0));
    };
    if (access.kind == EventKind::Store)
        return QObject::tr("writes %1 to %2").arg(text(access.value), cell);
    if (access.kind == EventKind::Load)
        return QObject::tr("reads %1 from %2").arg(text(access.value), cell);
    return access.value == access.value2
               ? QObject::tr("atomically reads %1 from %2").arg(text(access.value), cell)
               : QObject::tr("changes %1 from %2 to %3").arg(cell, text(access.value), text(access.value2));
}

} // namespace

EventRun requestOf(const Trace& trace, EventIndex event) {
    const Launch& launch = trace.launches[trace.launchIndexOf(event)];
    EventRun lanes{event, event + 1};
    while (lanes.first > launch.firstEvent && continuesRequest(trace, launch, lanes.first))
        --lanes.first;
    while (lanes.end < launch.firstEvent + launch.eventCount && continuesRequest(trace, launch, lanes.end))
        ++lanes.end;
    return lanes;
}

bool stepsByThread(const Trace& trace) {
    constexpr std::size_t kMostEvents = 200;
    constexpr std::uint32_t kMostThreads = 8;
    return trace.run.backend == Backend::Simulator && trace.events.size() <= kMostEvents &&
           std::ranges::all_of(trace.launches,
                               [](const Launch& launch) { return launch.threadsPerBlock() <= kMostThreads; });
}

EventRun stepAt(const Trace& trace, const std::optional<Moment>& moment, const Focus& focus) {
    const std::optional<EventIndex> latest = moment ? moment->latestEvent() : std::nullopt;
    if (!latest || *latest >= trace.events.size())
        return {};
    const Event& event = trace.events[*latest];
    if (event.isAccess() &&
        (stepsByThread(trace) || (focus.thread && focus.matches(trace, trace.launchIndexOf(*latest), event))))
        return {*latest, *latest + 1};
    EventRun lanes = requestOf(trace, *latest);
    while (lanes.end > *latest + 1 && !moment->includes(lanes.end - 1, event))
        --lanes.end;
    return lanes;
}

QString accessedCellName(const Trace& trace, const Event& access) {
    return access.buffer != kNoBuffer && access.offsetBytes == 0 ? cellName(trace.buffer(access.buffer), 0)
                                                                 : qtText(cellPhrase(trace, access));
}

QString stepActor(const AnalyzedRun& run, EventRun step) {
    const Trace& trace = run.trace;
    const LaunchBlock block = blockOfEvent(trace, step.first);
    const Launch& launch = trace.launches[block.launch];
    const QString within =
        step.size() == 1
            ? threadName(trace, step.first)
            : QObject::tr("warp %1").arg(launch.indexInBlock(trace.events[step.first].thread) / kWarpSize);
    const bool isOnlyBlock = trace.launches.size() == 1 && launch.config.grid.count() == 1;
    return isOnlyBlock ? within : blockName(run, block) + ", " + within;
}

QString stepDeed(const Trace& trace, EventRun step) {
    const std::span<const Event> lanes = std::span(trace.events).subspan(step.first, step.size());
    const Event& first = lanes.front();
    if (!first.isAccess()) {
        // In the order of `EventKind`.
        const std::array deeds{QObject::tr("reaches the barrier"),
                               QObject::tr("signals the barrier"),
                               QObject::tr("reaches __syncwarp()"),
                               QObject::tr("passes a fence"),
                               QObject::tr("starts"),
                               QObject::tr("ends"),
                               QObject::tr("prints"),
                               QObject::tr("traps"),
                               QObject::tr("is stopped in a loop")};
        return deeds.at(static_cast<std::size_t>(first.kind) - static_cast<std::size_t>(EventKind::Barrier));
    }
    const QString cells = cellsOfStep(trace, lanes);
    const auto skipped = std::ranges::find_if(lanes, &Event::wasSkipped);
    if (lanes.size() == 1 && first.touchesMemory() && first.buffer != kNoBuffer &&
        trace.siteOf(first).sizeBytes == sizeOf(trace.buffer(first.buffer).type))
        return deedOnOneCell(trace, first, cells);
    QString deed = qtText(verbOf(first)) + " " + cells;
    if (skipped == lanes.end())
        return deed;
    const QString fault =
        (skipped->flags & kOutOfBounds) != 0 ? QObject::tr("out of bounds") : QObject::tr("misaligned");
    return (std::ranges::all_of(lanes, &Event::wasSkipped) ? QObject::tr("%1 (%2)")
                                                           : QObject::tr("%1 (partly %2)"))
        .arg(deed, fault);
}

QString stepSentence(const AnalyzedRun& run, EventRun step) {
    if (step.isEmpty())
        return {};
    const SourcePosition& place = run.trace.siteOf(run.trace.events[step.first]).position;
    const QString line = lineText(run.trace, place.file, place.line);
    return stepActor(run, step) + " " + stepDeed(run.trace, step) + (line.isEmpty() ? "" : ", " + line);
}

QString timeText(const Trace& trace, std::uint64_t time) {
    return (trace.run.backend == Backend::Gpu ? QObject::tr("%1 ns") : QObject::tr("step %1"))
        .arg(numberText(time));
}

} // namespace blockscope
