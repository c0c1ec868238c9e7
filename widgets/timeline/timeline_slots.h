#pragma once

#include "widgets/timeline/timeline_picture.h"

namespace blockscope {

/// Cuts the visible time into columns about as wide as a mark. A column never splits a step or a tie, and
/// panning does not move its borders.
class TimeColumns {
public:
    /// A column is at least `least` pixels wide.
    TimeColumns(const TimeScale& scale, const QRect& area, double least);

    [[nodiscard]] std::size_t count() const { return m_count; }
    /// Of each, in time.
    [[nodiscard]] std::uint64_t length() const { return m_length; }
    /// The times that have a column.
    [[nodiscard]] std::uint64_t firstTime() const { return m_first; }
    [[nodiscard]] std::uint64_t lastTime() const { return m_first + m_count * m_length - 1; }
    [[nodiscard]] std::size_t columnOf(std::uint64_t time) const { return (time - m_first) / m_length; }
    /// The first and the last time of the column that holds `time`.
    [[nodiscard]] TimeSpan timesAround(std::uint64_t time) const {
        return {time / m_length * m_length, (time / m_length + 1) * m_length - 1};
    }
    /// Of a mark at `time`, which need not be in view. A tie is one tick wide.
    [[nodiscard]] QRectF boxAt(std::uint64_t time, double top, double height) const;

private:
    TimeScale m_scale;
    std::uint64_t m_tick;
    std::uint64_t m_length;
    std::uint64_t m_first;
    std::size_t m_count;
};

[[nodiscard]] TimeColumns columnsOf(const TimeScale& scale, const RowsPicture& rows);
[[nodiscard]] TimeColumns columnsOf(const TimeScale& scale, const AccessBand& band);

[[nodiscard]] Mark accessShape(bool reads, bool writes);

/// One access as the marks see it.
struct SlotAccess {
    EventIndex event = kNoEvent;
    LaunchBlock block;
    bool reads = false;
    bool writes = false;
    /// It matches the focus, or there is none.
    bool isLit = true;
    bool isPicked = false;
};

/// Tells of the lanes of one request whether they are in the focus and on the picked cell.
class AccessSorter {
public:
    explicit AccessSorter(const TimelineRequest& request)
        : m_request(request), m_trace(request.run().trace) {}

    /// Call it before `sort` for each request.
    void startRequest(EventIndex first);
    [[nodiscard]] LaunchBlock block() const { return m_block; }
    /// False if `copy` is another block's shared memory.
    [[nodiscard]] bool mayTouch(const BufferCopy& copy) const;
    [[nodiscard]] bool touches(const Event& event, const BufferCopy& copy) const;
    [[nodiscard]] SlotAccess sort(EventIndex index) const;

private:
    const TimelineRequest& m_request;
    const Trace& m_trace;
    LaunchBlock m_block;
};

/// Patches of the plot. Each shows one of the blocks that fall on it: first what is picked, then what is lit.
class SlotGrid {
public:
    struct Slot {
        SlotAccess shown;
        std::uint32_t rank = 0;
        bool isSingle = true;

        [[nodiscard]] bool isUsed() const { return shown.event != kNoEvent; }
        [[nodiscard]] bool looksLike(const Slot& other) const;
    };

    static constexpr std::size_t kMostListed = 96;

    SlotGrid(std::size_t columns, std::size_t lines)
        : m_columns(columns), m_lines(lines), m_slots(columns * lines) {}

    /// The accesses of one `unit`, which is named by its first event, still make a single mark.
    void add(std::size_t column, std::size_t line, const SlotAccess& access, EventIndex unit);
    /// Adds a column of another grid with the same lines.
    void absorb(std::size_t column, std::span<const Slot> others);

    [[nodiscard]] std::size_t columnCount() const { return m_columns; }
    /// Those that `add` was given. One that lies on several lines counts once.
    [[nodiscard]] std::uint64_t accessCount() const { return m_accessCount; }
    /// Null if there are more than `kMostListed`, or some were absorbed.
    [[nodiscard]] const std::vector<SlotAccess>* allAccesses() const {
        return m_hasAbsorbed || m_accessCount > kMostListed ? nullptr : &m_listed;
    }
    [[nodiscard]] std::span<const Slot> column(std::size_t index) const {
        return std::span(m_slots).subspan(index * m_lines, m_lines);
    }

private:
    void put(std::size_t column, std::size_t line, const SlotAccess& access, bool isSingle);

    std::size_t m_columns;
    std::size_t m_lines;
    std::vector<Slot> m_slots;
    std::vector<SlotAccess> m_listed;
    std::uint64_t m_accessCount = 0;
    EventIndex m_latest = kNoEvent;
    bool m_hasAbsorbed = false;
};

/// With `isFaint` only what is picked keeps its color.
[[nodiscard]] AccessMark markOfSlot(const SlotGrid::Slot& slot, const QRectF& box, const BlockColors& colors,
                                    bool isFaint);

} // namespace blockscope
