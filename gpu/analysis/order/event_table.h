#pragma once

#include "gpu/trace/launch.h"

#include <bit>
#include <deque>
#include <vector>

namespace blockscope {

/// A `T` for each event of a launch. It is `T{}` unless it was set, and then takes next to no memory.
template <typename T>
class EventTable {
public:
    explicit EventTable(const Launch& launch) : m_firstEvent(launch.firstEvent) {}

    /// `event` must come after all that have been set.
    void append(EventIndex event, const T& value) {
        m_groups.resize((event - m_firstEvent) / kGroupSize + 1);
        Group& group = m_groups.back();
        if (group.members == 0)
            group.firstValue = static_cast<std::uint32_t>(m_values.size());
        group.members |= bitOf(event);
        m_values.push_back(value);
    }

    [[nodiscard]] T operator[](EventIndex event) const {
        const std::size_t number = (event - m_firstEvent) / kGroupSize;
        const Group group = number < m_groups.size() ? m_groups[number] : Group();
        if ((group.members & bitOf(event)) == 0)
            return {};
        return m_values[group.firstValue + std::popcount(group.members & (bitOf(event) - 1))];
    }

private:
    static constexpr std::uint32_t kGroupSize = 32;
    struct Group {
        /// A bit for each event that has a value.
        std::uint32_t members = 0;
        std::uint32_t firstValue = 0;
    };

    [[nodiscard]] std::uint32_t bitOf(EventIndex event) const {
        return 1U << (event - m_firstEvent) % kGroupSize;
    }

    EventIndex m_firstEvent;
    std::vector<Group> m_groups;
    /// A vector would hold its values twice over while it grows.
    std::deque<T> m_values;
};

} // namespace blockscope
