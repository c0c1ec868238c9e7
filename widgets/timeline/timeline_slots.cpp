#include "widgets/timeline/timeline_slots.h"

#include "widgets/timeline/timeline_rows.h"

#include <bit>
#include <cmath>
#include <utility>

namespace blockscope {
namespace {

/// A length that spans grains is at most seven equal parts of a pyramid's level.
std::uint64_t columnLengthFor(const TimeScale& scale, std::uint64_t tick, double leastPixels) {
    const double ticks = std::ceil(leastPixels / scale.pixelsPerUnit() / static_cast<double>(tick));
    const std::uint64_t least = tick * static_cast<std::uint64_t>(std::max(1.0, ticks));
    if (scale.grain == 0 || least < scale.grain)
        return least;
    const std::uint64_t part =
        scale.grain * std::bit_floor(std::max<std::uint64_t>(1, least / scale.grain / 4));
    return (least + part - 1) / part * part;
}

} // namespace

TimeColumns::TimeColumns(const TimeScale& scale, const QRect& area, double least)
    : m_scale(scale), m_tick(std::max(1U, scale.tieLength)), m_length(columnLengthFor(scale, m_tick, least)),
      m_first((std::max(scale.timeAt(area.left()), m_length) - m_length) / m_length * m_length),
      m_count((scale.timeAt(area.right()) - m_first) / m_length + 2) {}

QRectF TimeColumns::boxAt(std::uint64_t time, double top, double height) const {
    const double pitch = static_cast<double>(m_length) * m_scale.pixelsPerUnit();
    const bool isOneTick = m_length == m_tick;
    const double middle = isOneTick
                              ? m_scale.xOf(time)
                              : m_scale.xOf(time / m_length * m_length) +
                                    static_cast<double>(m_length - m_tick) * m_scale.pixelsPerUnit() / 2;
    const double width =
        std::floor(isOneTick && m_scale.tieLength > 0 ? pitch - 1 : std::min(pitch - 1, scaled(13.0)));
    return {std::round(middle - width / 2), top, width, height};
}

TimeColumns columnsOf(const TimeScale& scale, const RowsPicture& rows) {
    return {scale, rows.area, scaled(6.0)};
}

TimeColumns columnsOf(const TimeScale& scale, const AccessBand& band) {
    return {scale, band.area, scaled(8.0)};
}

Mark accessShape(bool reads, bool writes) {
    return !writes ? Mark::Hollow : reads ? Mark::HalfFilled : Mark::Filled;
}

void AccessSorter::startRequest(EventIndex first) {
    m_block = blockOfEvent(m_trace, first);
}

bool AccessSorter::mayTouch(const BufferCopy& copy) const {
    return m_trace.buffer(copy.buffer).space == MemorySpace::Global ||
           (copy.launch == m_block.launch && copy.block == m_block.block);
}

bool AccessSorter::touches(const Event& event, const BufferCopy& copy) const {
    return event.buffer == copy.buffer && event.touchesMemory() && mayTouch(copy);
}

SlotAccess AccessSorter::sort(EventIndex index) const {
    const Event& event = m_trace.events[index];
    SlotAccess access{index, m_block, event.reads(), event.writes(),
                      m_request.focus.matches(m_trace, m_block.launch, event)};
    if (m_request.cell && m_request.copy && touches(event, *m_request.copy)) {
        const std::size_t size = sizeOf(m_trace.buffer(event.buffer).type);
        const auto first = static_cast<std::size_t>(event.offsetBytes);
        access.isPicked = first < (*m_request.cell + 1) * size &&
                          first + m_trace.siteOf(event).sizeBytes > *m_request.cell * size;
    }
    return access;
}

bool SlotGrid::Slot::looksLike(const Slot& other) const {
    return other.isUsed() && shown.block == other.shown.block && shown.reads == other.shown.reads &&
           shown.writes == other.shown.writes && shown.isLit == other.shown.isLit &&
           shown.isPicked == other.shown.isPicked;
}

void SlotGrid::add(std::size_t column, std::size_t line, const SlotAccess& access, EventIndex unit) {
    if (std::exchange(m_latest, access.event) != access.event && ++m_accessCount <= kMostListed)
        m_listed.push_back(access);
    const Slot& slot = m_slots[column * m_lines + line];
    put(column, line, access,
        !slot.isUsed() || (slot.shown.event >= unit && slot.shown.event <= access.event));
}

void SlotGrid::absorb(std::size_t column, std::span<const Slot> others) {
    m_hasAbsorbed = true;
    for (std::size_t line = 0; line < m_lines; ++line)
        if (others[line].isUsed())
            put(column, line, others[line].shown,
                others[line].isSingle && !m_slots[column * m_lines + line].isUsed());
}

void SlotGrid::put(std::size_t column, std::size_t line, const SlotAccess& access, bool isSingle) {
    // Each column prefers another block, so that a contested range shows a mix of colors and not one winner.
    std::uint32_t mixed = (indexOf(access.block.block) + access.block.launch * 7919) * 0x9e3779b1U +
                          static_cast<std::uint32_t>(column) * 0x85ebca6bU;
    mixed = (mixed ^ (mixed >> 15)) * 0x2c1b3c6dU;
    const std::uint32_t rank = mixed >> 2 | (access.isPicked ? 1U << 31 : 0) | (access.isLit ? 1U << 30 : 0);

    Slot& slot = m_slots[column * m_lines + line];
    slot.isSingle &= isSingle;
    if (!slot.isUsed() || rank > slot.rank) {
        slot = {access, rank, slot.isSingle};
    } else if (rank == slot.rank) {
        slot.shown.reads |= access.reads;
        slot.shown.writes |= access.writes;
    }
}

AccessMark markOfSlot(const SlotGrid::Slot& slot, const QRectF& box, const BlockColors& colors,
                      bool isFaint) {
    const SlotAccess& shown = slot.shown;
    const QColor color = colors.colorOf(shown.block);
    return {box,
            (shown.isLit && !isFaint) || shown.isPicked ? color : fadedColor(color, kUnfocusedFade),
            accessShape(shown.reads, shown.writes),
            shown.event,
            slot.isSingle,
            shown.isPicked};
}

} // namespace blockscope
