#include "widgets/timeline/timeline_row_marks.h"

#include "widgets/timeline/slot_pyramid.h"
#include "widgets/timeline/timeline_rows.h"

namespace blockscope {
namespace {

constexpr std::size_t kMostNotedRowMarks = 120;

/// A mark leaves some of its bar to see, where there is room.
QRectF markBoxOnLine(const TimeColumns& columns, std::uint64_t time, const QRectF& line) {
    const double height = line.height() < 9 ? line.height() : std::min(line.height() - 4, scaled(18.0));
    return columns.boxAt(time, std::floor(line.center().y() - height / 2), height);
}

SlotGrid fillRowSlots(const TimelineRequest& request, const RowsPicture& rows, const TimeColumns& columns,
                      const std::stop_token& stop) {
    const Trace& trace = request.run().trace;
    const RowMap map(*request.index, rows.kind);
    const bool lanesDiffer = rows.kind == TimelineRows::Thread || request.cell || request.focus.thread;
    AccessSorter sorter(request);
    const auto fill = [&](const StepIndex::Request& issued, std::size_t column, SlotGrid& grid) {
        const std::optional<RowThread> first = map.ownerOfEvent(issued.lanes.first);
        if (!first)
            return;
        sorter.startRequest(issued.lanes.first);
        const std::uint32_t base = indexOf(trace.events[issued.lanes.first].thread) - first->thread;
        for (EventIndex index = issued.lanes.first;
             index < (lanesDiffer ? issued.lanes.end : issued.lanes.first + 1); ++index) {
            const SlotAccess access = sorter.sort(index);
            if (rows.kind != TimelineRows::Sm || access.isPicked)
                forEachLineOf(rows, map, {first->block, indexOf(trace.events[index].thread) - base}, 1,
                              [&](std::size_t line) { grid.add(column, line, access, issued.lanes.first); });
        }
    };
    // It starts with a number that no buffer has, so that it is never taken for a band's.
    std::vector<std::uint64_t> geometry{kNoEvent, indexOf(rows.kind), rows.rowsPerLine, rows.pinnedCount};
    for (const RowLine& line : rows.lines)
        geometry.insert(geometry.end(), {line.row, line.pinned.value_or(RowThread()).block});
    return request.index->pyramids->slotsOf(
        *request.index, columns, SlotLayout::of(request, rows.lines.size(), std::move(geometry)), fill, stop);
}

/// Few marks say what they do.
void noteRowMarks(const Trace& trace, const RowsPicture& rows, std::vector<AccessMark>& marks) {
    const auto isTall = [](const AccessMark& mark) {
        return mark.isSingle && mark.box.height() >= scaled(10);
    };
    if (rows.kind == TimelineRows::Sm ||
        std::ranges::count_if(marks, isTall) > std::ptrdiff_t{kMostNotedRowMarks})
        return;
    for (AccessMark& mark : marks)
        if (isTall(mark))
            mark.note =
                stepDeed(trace, rows.kind == TimelineRows::Thread ? EventRun{mark.event, mark.event + 1}
                                                                  : requestOf(trace, mark.event));
}

} // namespace

std::vector<AccessMark> markRows(const TimelineRequest& request, const RowsPicture& rows,
                                 const TimeScale& scale, const std::stop_token& stop) {
    if (rows.lines.empty() || (rows.kind == TimelineRows::Sm && !request.cell))
        return {};
    const Trace& trace = request.run().trace;
    const TimeColumns columns = columnsOf(scale, rows);
    const SlotGrid grid = fillRowSlots(request, rows, columns, stop);
    const BlockColors colors = request.colors();
    const bool onlyPicked = request.fadesRest() && !request.threads->tracks.empty();
    std::vector<AccessMark> marks;
    for (std::size_t column = 0; column < columns.count(); ++column) {
        const std::span<const SlotGrid::Slot> patches = grid.column(column);
        for (std::size_t first = 0, end = 1; first < patches.size(); first = end++) {
            // Beside tracks, even faint marks would distract.
            if (!patches[first].isUsed() || (onlyPicked && !patches[first].shown.isPicked))
                continue;
            // Thin lines that look alike make one mark, in which a read can be told from a write.
            const bool isThin = first >= rows.pinnedCount && rows.pitch < 5;
            while (isThin && end < patches.size() && patches[first].looksLike(patches[end]))
                ++end;
            const std::uint64_t time = trace.events[patches[first].shown.event].time;
            const QRectF lines = rows.lines[first].box | rows.lines[end - 1].box;
            marks.push_back(markOfSlot(patches[first],
                                       isThin ? columns.boxAt(time, lines.top(), lines.height())
                                              : markBoxOnLine(columns, time, lines),
                                       colors, request.fadesRest()));
            marks.back().isSingle &= !isThin;
        }
    }
    if (!request.fadesRest())
        noteRowMarks(trace, rows, marks);
    return marks;
}

std::optional<QRectF> rowBoxOfEvent(const TimelinePicture& picture, EventIndex event) {
    const RowMap map(*picture.request.index, picture.rows.kind);
    const std::optional<RowThread> owner = map.ownerOfEvent(event);
    if (!owner)
        return std::nullopt;
    return markBoxOnLine(columnsOf(picture.scale, picture.rows),
                         picture.request.run().trace.events[event].time,
                         lineBoxOf(picture.rows, map, *owner));
}

} // namespace blockscope
