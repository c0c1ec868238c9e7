#pragma once

#include "gpu/analysis/order/clock.h"
#include "gpu/support/enum_names.h"
#include "gpu/trace/stream_place.h"

#include <algorithm>
#include <span>
#include <unordered_map>

namespace blockscope {

/// The operations of a program that end before some point: a vector clock over its streams. As with `Clock`,
/// only one thread may copy or change those that come from one `StreamClocks`.
class StreamClock {
public:
    /// The operations of `stream` with a lower number are among them.
    [[nodiscard]] std::uint32_t of(StreamId stream) const {
        return std::max(m_settled, m_marks.at(indexOf(stream)));
    }
    [[nodiscard]] bool holds(const StreamMark& mark) const { return mark.below <= of(mark.stream); }
    [[nodiscard]] bool follows(const StreamPlace& earlier) const {
        return earlier.number < of(earlier.stream);
    }
    /// True if it holds all that `place` waits for.
    [[nodiscard]] bool holdsAllBefore(const StreamPlace& place) const;
    /// It holds every operation below `settled`, and none from `end` on.
    [[nodiscard]] std::uint32_t settled() const { return m_settled; }
    [[nodiscard]] std::uint32_t end() const { return m_end; }

    void join(const StreamClock& other);
    void add(const StreamMark& mark);
    void addAllBelow(std::uint32_t number);

private:
    std::uint32_t m_settled = 0;
    std::uint32_t m_end = 0;
    Clock m_marks;
};

/// Works out all that each place follows from the few that it names. Add the places by rising number.
class StreamClocks {
public:
    /// Later places have to wait for an operation. A join, or a call that moved nothing, only passes order
    /// on.
    void add(const StreamPlace& place, bool isOperation);
    /// Of a place that was added. The reference stays good.
    [[nodiscard]] const StreamClock& at(std::uint32_t number) const { return m_clocks.at(number); }

    /// Gives `clock` the marks, and all that their operations follow.
    void include(StreamClock& clock, std::span<const StreamMark> marks) const;
    /// Raises `settled` to the first operation that `clock` lacks, or else to `end`.
    void settle(StreamClock& clock, std::uint32_t end) const;

private:
    std::unordered_map<std::uint32_t, StreamClock> m_clocks;
    /// By number.
    std::vector<std::pair<std::uint32_t, StreamId>> m_operations;
};

} // namespace blockscope
