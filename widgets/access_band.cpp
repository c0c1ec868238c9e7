#include "widgets/access_band.h"

#include <algorithm>

namespace blockscope {
namespace {

constexpr std::size_t kMostSingleMarks = 96;
constexpr double kSingleMarkSide = 13;
constexpr int kSlotWidth = 11;
constexpr int kSlotHeight = 5;

/// A patch of the plot, which shows one of the blocks that fall on it.
struct Slot {
    LaunchBlock block;
    std::uint32_t rank = 0;
    bool reads = false;
    bool writes = false;

    [[nodiscard]] bool isUsed() const { return reads || writes; }

    bool operator==(const Slot&) const = default;
};

Mark accessShape(bool reads, bool writes) {
    return !writes ? Mark::Hollow : reads ? Mark::HalfFilled : Mark::Filled;
}

/// Each column prefers another block, so that a contested range shows a mix of colors and not one winner.
std::uint32_t rankIn(int column, LaunchBlock block) {
    std::uint32_t mixed = (indexOf(block.block) + block.launch * 7919) * 0x9e3779b1U + column * 0x85ebca6bU;
    mixed = (mixed ^ (mixed >> 15)) * 0x2c1b3c6dU;
    return mixed ^ (mixed >> 13);
}

int slotColumn(const QRect& area, double x) {
    return std::clamp(static_cast<int>(x - area.left()) / kSlotWidth, 0,
                      std::max(1, area.width() / kSlotWidth) - 1);
}

QRectF exactBox(const Trace& trace, const AccessBand& band, const TimeScale& scale, const Event& event) {
    const double bytes = std::max<double>(1, trace.buffer(band.copy.buffer).sizeBytes());
    const double middle = static_cast<double>(event.fullOffsetBytes()) + trace.siteOf(event).sizeBytes / 2.0;
    QRectF box(0, 0, kSingleMarkSide, kSingleMarkSide);
    box.moveCenter(
        {scale.xOf(event.time), band.area.top() + std::clamp(middle / bytes, 0.0, 1.0) * band.area.height()});
    return box;
}

/// Threads that share an address get a line each within its height, so that none hides another.
void markEachAccess(const AnalyzedRun& run, AccessBand& band, const TimeScale& scale,
                    const std::vector<EventIndex>& accesses) {
    const Trace& trace = run.trace;
    std::map<std::int32_t, std::vector<ThreadId>> threadsAt;
    for (const EventIndex index : accesses) {
        auto& threads = threadsAt[trace.events[index].offsetBytes];
        const ThreadId thread = trace.events[index].thread;
        if (const auto place = std::ranges::lower_bound(threads, thread);
            place == threads.end() || *place != thread)
            threads.insert(place, thread);
    }
    const BlockColors colors(run);
    const double bytes = static_cast<double>(trace.buffer(band.copy.buffer).sizeBytes());
    for (const EventIndex index : accesses) {
        const Event& event = trace.events[index];
        const auto& threads = threadsAt[event.offsetBytes];
        const auto count = static_cast<double>(threads.size());
        const auto line = static_cast<double>(std::ranges::find(threads, event.thread) - threads.begin());
        const double pitch = band.area.height() * trace.siteOf(event).sizeBytes / bytes / count;
        QRectF box = exactBox(trace, band, scale, event);
        const QPointF center = box.center() + QPointF(0, (line - (count - 1) / 2) * pitch);
        box.setHeight(std::clamp(pitch - 1, 5.0, kSingleMarkSide));
        box.moveCenter(center);
        // A read and the write just after it may be less than a mark apart: the later one gives way.
        for (const AccessMark& earlier : band.marks)
            if (accesses.size() <= kMostNotedMarks && earlier.box.intersects(box) &&
                trace.events[earlier.event].thread == event.thread &&
                earlier.box.right() + 4 + box.width() < band.area.right())
                box.moveLeft(earlier.box.right() + 4);
        band.marks.push_back({box, colors.colorOf(blockOfEvent(trace, index)),
                              accessShape(event.reads(), event.writes()), index});
    }
}

struct SlotGrid {
    int columns = 1;
    int rows = 1;
    /// Column by column.
    std::vector<Slot> patches;
};

void markSlots(const AnalyzedRun& run, AccessBand& band, const SlotGrid& grid) {
    const BlockColors colors(run);
    const auto topOf = [&](int row) { return band.area.top() + row * band.area.height() / grid.rows; };
    for (int column = 0; column < grid.columns; ++column) {
        const Slot* patches = &grid.patches[static_cast<std::size_t>(column) * grid.rows];
        for (int first = 0, end = 1; first < grid.rows; first = end++) {
            const Slot& slot = patches[first];
            if (!slot.isUsed())
                continue;
            while (end < grid.rows && patches[end] == slot)
                ++end;
            const int height = topOf(end) - topOf(first);
            const QRectF box(band.area.left() + column * kSlotWidth, topOf(first), kSlotWidth - 1,
                             height > kSlotHeight + 1 ? height - 1 : height);
            band.marks.push_back({box, colors.colorOf(slot.block), accessShape(slot.reads, slot.writes)});
        }
    }
}

} // namespace

AccessBand markAccesses(const AnalyzedRun& run, const BufferCopy& copy, const TimeScale& scale,
                        const QRect& area, const std::stop_token& stop) {
    const Trace& trace = run.trace;
    const Buffer& buffer = trace.buffer(copy.buffer);
    const auto bytes = static_cast<std::int64_t>(std::max<std::size_t>(1, buffer.sizeBytes()));
    const auto rows = std::min<std::size_t>(buffer.cellCount(), area.height() / kSlotHeight);
    SlotGrid grid{std::max(1, area.width() / kSlotWidth), std::max(1, static_cast<int>(rows))};
    grid.patches.resize(static_cast<std::size_t>(grid.columns) * grid.rows);

    std::vector<EventIndex> firstAccesses;
    run.forEachAccess(copy, stop, [&](EventIndex index, const Event& event, std::uint32_t launch) {
        if (firstAccesses.size() <= kMostSingleMarks)
            firstAccesses.push_back(index);
        const int column = slotColumn(area, scale.xOf(event.time));
        const LaunchBlock block{launch, trace.launches[launch].blockOf(event.thread)};
        const std::uint32_t rank = rankIn(column, block);
        const std::int64_t lastByte = std::int64_t{event.offsetBytes} + trace.siteOf(event).sizeBytes - 1;
        const std::int64_t lastRow = std::min<std::int64_t>(lastByte * grid.rows / bytes, grid.rows - 1);
        for (auto row = std::max<std::int64_t>(0, event.offsetBytes) * grid.rows / bytes; row <= lastRow;
             ++row) {
            Slot& slot = grid.patches[static_cast<std::size_t>(column) * grid.rows + row];
            if (!slot.isUsed() || rank > slot.rank)
                slot = {block, rank};
            if (slot.block == block) {
                slot.reads |= event.reads();
                slot.writes |= event.writes();
            }
        }
    });

    AccessBand band{copy, area};
    if (firstAccesses.size() <= kMostSingleMarks)
        markEachAccess(run, band, scale, firstAccesses);
    else
        markSlots(run, band, grid);
    return band;
}

AccessMark markOfAccess(const AnalyzedRun& run, const AccessBand& band, const TimeScale& scale,
                        EventIndex event) {
    const auto mark = std::ranges::find(band.marks, event, &AccessMark::event);
    if (mark != band.marks.end())
        return *mark;
    const Trace& trace = run.trace;
    const Event& access = trace.events[event];
    QRectF box = exactBox(trace, band, scale, access);
    if (!band.marks.empty() && band.marks.front().event == kNoEvent) {
        const int column = slotColumn(band.area, box.center().x());
        box.moveCenter({band.area.left() + column * kSlotWidth + (kSlotWidth - 1) / 2.0, box.center().y()});
    }
    return {box, BlockColors(run).colorOf(blockOfEvent(trace, event)),
            access.wasSkipped() ? Mark::Cross : accessShape(access.reads(), access.writes()), event};
}

} // namespace blockscope
