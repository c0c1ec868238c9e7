#include "widgets/timeline/access_band.h"

#include "widgets/base/ticks.h"
#include "widgets/model/run_wording.h"
#include "widgets/timeline/slot_pyramid.h"
#include "widgets/timeline/thread_track.h"

#include <algorithm>
#include <cmath>

namespace blockscope {
namespace {

/// Up to this many marks in a band are kept apart and get a note each.
constexpr std::size_t kMostNotedMarks = 16;
constexpr double kSingleMarkSide = 13;
constexpr int kSlotHeight = 5;

QRectF exactBox(const Trace& trace, const AccessBand& band, const TimeScale& scale, const Event& event) {
    const auto bytes = static_cast<double>(trace.buffer(band.copy.buffer).sizeBytes());
    const double middle = static_cast<double>(event.offsetBytes) + trace.siteOf(event).sizeBytes / 2.0;
    const double side = scaled(kSingleMarkSide);
    QRectF box(0, 0, std::max(side, scale.tieLength * scale.pixelsPerUnit() - 1), side);
    box.moveCenter({scale.xOf(event.time), band.yOf(std::clamp(middle, 0.0, bytes))});
    return box;
}

void noteEachAccess(const AnalyzedRun& run, AccessBand& band) {
    const Trace& trace = run.trace;
    const bool oneBlock = std::ranges::all_of(band.marks, [&](const AccessMark& mark) {
        return blockOfEvent(trace, mark.event) == blockOfEvent(trace, band.marks.front().event);
    });
    for (AccessMark& mark : band.marks) {
        const Event& event = trace.events[mark.event];
        if (mark.box.height() >= scaled(10))
            mark.note = (oneBlock ? threadName(trace, mark.event) : actorName(run, mark.event)) + " " +
                        accessText(trace, event, firstCellOf(trace, event));
    }
}

/// Threads that share an address get a line each within its height, so that none hides another.
void markEachAccess(const TimelineRequest& request, AccessBand& band, const TimeScale& scale,
                    const std::vector<SlotAccess>& accesses) {
    const Trace& trace = request.run().trace;
    std::map<std::int64_t, std::vector<ThreadId>> threadsAt;
    for (const SlotAccess& access : accesses) {
        auto& threads = threadsAt[trace.events[access.event].offsetBytes];
        const ThreadId thread = trace.events[access.event].thread;
        if (const auto place = std::ranges::lower_bound(threads, thread);
            place == threads.end() || *place != thread)
            threads.insert(place, thread);
    }
    const BlockColors colors = request.colors();
    for (const SlotAccess& access : accesses) {
        const Event& event = trace.events[access.event];
        const auto& threads = threadsAt[event.offsetBytes];
        const auto count = static_cast<double>(threads.size());
        const auto line = static_cast<double>(std::ranges::find(threads, event.thread) - threads.begin());
        const double pitch = band.area.height() * trace.siteOf(event).sizeBytes / band.bytes / count;
        QRectF box = exactBox(trace, band, scale, event);
        const QPointF center = box.center() + QPointF(0, (line - (count - 1) / 2) * pitch);
        box.setHeight(std::clamp(pitch - 1, 5.0, box.height()));
        box.moveCenter(center);
        // A read and the write just after it may be less than a mark apart: the later one gives way.
        for (const AccessMark& earlier : band.marks)
            if (accesses.size() <= kMostNotedMarks && earlier.box.intersects(box) &&
                trace.events[earlier.event].thread == event.thread &&
                earlier.box.right() + 4 + box.width() < band.area.right())
                box.moveLeft(earlier.box.right() + 4);
        band.marks.push_back(
            markOfSlot({access}, box, colors, request.fadesRest() && accesses.size() > kMostNotedMarks));
    }
    if (accesses.size() <= kMostNotedMarks)
        noteEachAccess(request.run(), band);
}

/// Cuts the visible addresses into lines of whole cells.
struct AddressLines {
    std::int64_t firstByte = 0;
    std::int64_t bytesEach = 1;
    std::int64_t count = 1;
};

AddressLines addressLinesOf(const AccessBand& band, const Buffer& buffer) {
    const auto size = static_cast<std::int64_t>(sizeOf(buffer.type));
    const double cells = band.bytes / static_cast<double>(size) * scaled(kSlotHeight) / band.area.height();
    // Where they can, lines end where warps and rows do.
    const std::int64_t each = size * static_cast<std::int64_t>(tickStep(buffer.cellCount(), cells * 0.75));
    const std::int64_t first = static_cast<std::int64_t>(band.firstByte) / each * each;
    return {first, each,
            (static_cast<std::int64_t>(std::ceil(band.firstByte + band.bytes)) - first + each - 1) / each};
}

void markSlots(const TimelineRequest& request, AccessBand& band, const SlotGrid& grid,
               const TimeColumns& columns, const AddressLines& lines) {
    const BlockColors colors = request.colors();
    const auto topOf = [&](std::size_t line) {
        return std::floor(band.yOf(
            static_cast<double>(lines.firstByte + static_cast<std::int64_t>(line) * lines.bytesEach)));
    };
    for (std::size_t column = 0; column < columns.count(); ++column) {
        const std::span<const SlotGrid::Slot> patches = grid.column(column);
        for (std::size_t first = 0, end = 1; first < patches.size(); first = end++) {
            if (!patches[first].isUsed())
                continue;
            while (end < patches.size() && patches[first].looksLike(patches[end]))
                ++end;
            const double height = std::min<double>(topOf(end), band.area.bottom() + 1) - topOf(first);
            const std::uint64_t time = request.run().trace.events[patches[first].shown.event].time;
            band.marks.push_back(
                markOfSlot(patches[first],
                           columns.boxAt(time, topOf(first), height > kSlotHeight + 1 ? height - 1 : height),
                           colors, request.fadesRest()));
            band.marks.back().isSingle = false;
        }
    }
}

/// Labels keep within their band, and so clear of whatever is above and below it.
void labelAddresses(const TimelineRequest& request, AccessBand& band, std::vector<AxisLabel>& labels) {
    const Buffer& buffer = request.run().trace.buffer(band.copy.buffer);
    const auto size = static_cast<double>(sizeOf(buffer.type));
    const double cellHeight = band.area.height() * size / band.bytes;
    const double half = scaled(6.0);
    const auto yOf = [&](std::size_t cell) { return band.yOf((static_cast<double>(cell) + 0.5) * size); };
    const auto labelY = [&](std::size_t cell) {
        return std::max(band.area.top() + half, std::min(yOf(cell), band.area.bottom() - half));
    };
    const auto isInView = [&](std::size_t cell) {
        return yOf(cell) >= band.area.top() && yOf(cell) <= band.area.bottom() + 1;
    };
    std::optional<double> pickedY;
    if (request.cell && request.copy == band.copy && isInView(*request.cell)) {
        pickedY = labelY(*request.cell);
        labels.push_back({*pickedY, cellName(buffer, *request.cell), Tone::Neutral, true});
        if (cellHeight < scaled(30))
            band.pickedLine = yOf(*request.cell);
    }
    const std::size_t step =
        tickStep(buffer.cellCount(), scaled(cellHeight >= scaled(16) ? 16.0 : 30.0) / cellHeight);
    for (auto cell = static_cast<std::size_t>(band.firstByte / size) / step * step;
         cell < buffer.cellCount() && yOf(cell) <= band.area.bottom() - half; cell += step) {
        if (!isInView(cell))
            continue;
        band.gridLines.push_back(band.yOf(static_cast<double>(cell) * size));
        if (!pickedY || std::abs(labelY(cell) - *pickedY) >= scaled(14))
            labels.push_back({labelY(cell), cellName(buffer, cell)});
    }
}

} // namespace

AccessBand markAccesses(const TimelineRequest& request, const BufferCopy& copy, const TimeScale& scale,
                        const QRect& area, std::vector<AxisLabel>& labels, const std::stop_token& stop) {
    const Trace& trace = request.run().trace;
    const Buffer& buffer = trace.buffer(copy.buffer);
    const auto total = static_cast<double>(std::max<std::size_t>(1, buffer.sizeBytes()));
    const Zoom& zoom = request.framing.addresses;
    const double bytes = std::min(total, std::max<double>(sizeOf(buffer.type), zoom.width() * total));
    AccessBand band{copy, area, std::clamp(zoom.from * total, 0.0, total - bytes), bytes};
    labelAddresses(request, band, labels);

    const TimeColumns columns = columnsOf(scale, band);
    const AddressLines lines = addressLinesOf(band, buffer);
    AccessSorter sorter(request);
    const auto fill = [&](const StepIndex::Request& issued, std::size_t column, SlotGrid& grid) {
        sorter.startRequest(issued.lanes.first);
        if (!sorter.mayTouch(copy))
            return;
        for (EventIndex index = issued.lanes.first; index < issued.lanes.end; ++index) {
            const Event& event = trace.events[index];
            if (!sorter.touches(event, copy))
                continue;
            const std::int64_t from = event.offsetBytes - lines.firstByte;
            const std::int64_t to = from + trace.siteOf(event).sizeBytes - 1;
            if (to < 0 || from >= lines.count * lines.bytesEach)
                continue;
            const SlotAccess access = sorter.sort(index);
            for (auto line = std::max<std::int64_t>(0, from) / lines.bytesEach;
                 line <= std::min(to / lines.bytesEach, lines.count - 1); ++line)
                grid.add(column, line, access, index);
        }
    };
    const SlotLayout layout = SlotLayout::of(request, lines.count,
                                             {indexOf(copy.buffer), copy.launch, indexOf(copy.block),
                                              static_cast<std::uint64_t>(lines.firstByte),
                                              static_cast<std::uint64_t>(lines.bytesEach)});
    const SlotGrid grid = request.index->pyramids->slotsOf(*request.index, columns, layout, fill, stop);
    if (const std::vector<SlotAccess>* all = grid.allAccesses())
        markEachAccess(request, band, scale, *all);
    else
        markSlots(request, band, grid, columns, lines);
    return band;
}

bool bandHolds(const AnalyzedRun& run, const AccessBand& band, EventIndex event) {
    if (!band.track)
        return band.copy == run.copyOf(event);
    const auto timeOf = [&run](EventIndex each) { return run.trace.events[each].time; };
    const auto first = std::ranges::lower_bound(band.track->accesses, timeOf(event), {}, timeOf);
    const auto end = std::ranges::upper_bound(band.track->accesses, timeOf(event), {}, timeOf);
    return std::find(first, end, event) != end;
}

QRectF bandBoxOfEvent(const TimelinePicture& picture, const AccessBand& band, EventIndex event) {
    const Trace& trace = picture.request.run().trace;
    QRectF box = band.track ? trackBoxAt(band, picture.scale, trace.events[event].time)
                            : exactBox(trace, band, picture.scale, trace.events[event]);
    if (!band.track && !band.marks.empty() && !band.marks.front().isSingle) {
        const double x = columnsOf(picture.scale, band).boxAt(trace.events[event].time, 0, 1).center().x();
        box.moveCenter({x, box.center().y()});
        return box;
    }
    const auto mark = std::ranges::find(band.marks, event, &AccessMark::event);
    return mark == band.marks.end() ? box : mark->box;
}

} // namespace blockscope
