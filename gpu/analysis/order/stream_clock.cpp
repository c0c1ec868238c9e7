#include "gpu/analysis/order/stream_clock.h"

namespace blockscope {

bool StreamClock::holdsAllBefore(const StreamPlace& place) const {
    return place.settled <= m_settled &&
           std::ranges::all_of(place.after, [this](const StreamMark& mark) { return holds(mark); });
}

void StreamClock::join(const StreamClock& other) {
    if (other.m_end <= m_settled)
        return;
    addAllBelow(other.m_settled);
    m_marks.join(other.m_marks);
    m_end = std::max(m_end, other.m_end);
}

void StreamClock::add(const StreamMark& mark) {
    m_marks.raise(indexOf(mark.stream), mark.below);
    m_end = std::max(m_end, mark.below);
}

void StreamClock::addAllBelow(std::uint32_t number) {
    m_settled = std::max(m_settled, number);
    if (m_end <= m_settled) {
        m_end = m_settled;
        m_marks = {};
    }
}

void StreamClocks::add(const StreamPlace& place, bool isOperation) {
    // The two halves of a copy share their place.
    const auto [entry, isNew] = m_clocks.try_emplace(place.number);
    if (!isNew)
        return;
    entry->second.addAllBelow(place.settled);
    include(entry->second, place.after);
    settle(entry->second, place.number);
    if (isOperation)
        m_operations.emplace_back(place.number, place.stream);
}

void StreamClocks::include(StreamClock& clock, std::span<const StreamMark> marks) const {
    for (const StreamMark& mark : marks) {
        if (clock.holds(mark))
            continue;
        // A slice of a run lacks the operations before it.
        if (const auto last = m_clocks.find(mark.below - 1); last != m_clocks.end())
            clock.join(last->second);
        clock.add(mark);
    }
}

void StreamClocks::settle(StreamClock& clock, std::uint32_t end) const {
    auto open = std::ranges::lower_bound(m_operations, std::pair(clock.settled(), StreamId{}));
    while (open != m_operations.end() && open->first < clock.of(open->second))
        ++open;
    clock.addAllBelow(open == m_operations.end() ? end : open->first);
}

} // namespace blockscope
