#pragma once

#include <algorithm>
#include <vector>

namespace blockscope {

/// An array that takes memory only for the pages in which an entry was changed. All others are `T{}`.
template <typename T>
class PagedArray {
public:
    /// Only for an empty array.
    void resize(std::size_t size) {
        m_size = size;
        m_pages.resize((size + kPageSize - 1) / kPageSize);
    }
    [[nodiscard]] std::size_t size() const { return m_size; }
    [[nodiscard]] bool empty() const { return m_size == 0; }

    [[nodiscard]] const T& operator[](std::size_t index) const {
        static constexpr T kUnchanged{};
        const std::vector<T>& page = m_pages[index / kPageSize];
        return page.empty() ? kUnchanged : page[index % kPageSize];
    }

    [[nodiscard]] T& operator[](std::size_t index) {
        std::vector<T>& page = m_pages[index / kPageSize];
        if (page.empty())
            page.resize(std::min(kPageSize, m_size - index / kPageSize * kPageSize));
        return page[index % kPageSize];
    }

    /// Calls `visit` with the index of each entry that takes memory, and the entry.
    template <typename Visit>
    void forEachKept(Visit visit) {
        for (std::size_t page = 0; page < m_pages.size(); ++page)
            for (std::size_t at = 0; at < m_pages[page].size(); ++at)
                visit(page * kPageSize + at, m_pages[page][at]);
    }

private:
    static constexpr std::size_t kPageSize = 256;

    std::size_t m_size = 0;
    std::vector<std::vector<T>> m_pages;
};

} // namespace blockscope
