#pragma once

#include <cstdint>
#include <numeric>
#include <vector>

namespace blockscope {

/// Union-find over the numbers below a count.
class DisjointSets {
public:
    explicit DisjointSets(std::size_t count) : m_parents(count) {
        std::iota(m_parents.begin(), m_parents.end(), 0);
    }

    std::uint32_t find(std::uint32_t item) {
        for (; m_parents[item] != item; item = m_parents[item])
            m_parents[item] = m_parents[m_parents[item]];
        return item;
    }
    void unite(std::uint32_t a, std::uint32_t b) { m_parents[find(a)] = find(b); }

private:
    std::vector<std::uint32_t> m_parents;
};

} // namespace blockscope
