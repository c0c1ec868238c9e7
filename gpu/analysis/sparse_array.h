#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <unordered_map>
#include <vector>

namespace blockscope {

/// An array of any length that takes memory only around the entries that were asked for with `[]`. All
/// others are `T{}`.
template <typename T>
class SparseArray {
public:
    SparseArray() = default;
    SparseArray(const SparseArray&) = delete;
    SparseArray& operator=(const SparseArray&) = delete;

    /// The reference stays good until `clear`.
    T& operator[](std::size_t index) {
        if (m_last == nullptr || m_lastNumber != index / kPageSize) {
            m_lastNumber = index / kPageSize;
            m_last = &m_pages[m_lastNumber];
        }
        return (*m_last)[index % kPageSize];
    }

    [[nodiscard]] T at(std::size_t index) {
        if (m_lastNumber != index / kPageSize) {
            m_lastNumber = index / kPageSize;
            const auto page = m_pages.find(m_lastNumber);
            m_last = page == m_pages.end() ? nullptr : &page->second;
        }
        return m_last == nullptr ? T{} : (*m_last)[index % kPageSize];
    }

    /// Calls `visit` with each index from `begin` up to `end`, rising, and its entry. It may leave out
    /// entries that were never asked for, and takes no time for them.
    template <typename Visit>
    void forEachIn(std::size_t begin, std::size_t end, Visit visit) const {
        const auto visitPage = [&](std::size_t number) {
            const auto page = m_pages.find(number);
            if (page == m_pages.end())
                return;
            const std::size_t pageEnd = std::min(end, (number + 1) * kPageSize);
            for (std::size_t index = std::max(begin, number * kPageSize); index < pageEnd; ++index)
                visit(index, page->second[index % kPageSize]);
        };
        if ((end - begin) / kPageSize <= m_pages.size()) {
            for (std::size_t number = begin / kPageSize; number * kPageSize < end; ++number)
                visitPage(number);
            return;
        }
        std::vector<std::size_t> numbers;
        for (const auto& [number, page] : m_pages)
            if (number >= begin / kPageSize && number * kPageSize < end)
                numbers.push_back(number);
        std::ranges::sort(numbers);
        std::ranges::for_each(numbers, visitPage);
    }

    void clear() {
        m_pages = Pages();
        m_last = nullptr;
    }

private:
    static constexpr std::size_t kPageSize = 32;
    using Page = std::array<T, kPageSize>;
    using Pages = std::unordered_map<std::size_t, Page>;

    Pages m_pages;
    /// Null if there is no page of that number.
    Page* m_last = nullptr;
    std::size_t m_lastNumber = 0;
};

} // namespace blockscope
