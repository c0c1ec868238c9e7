#include "gpu/analysis/explain/last_writes.h"

namespace blockscope {

CellBits CellBits::of(const Trace& trace, const Event& access, std::size_t cell,
                      const std::array<std::uint64_t, 2>& words) {
    const std::size_t cellBytes = sizeOf(trace.buffer(access.buffer).type);
    const ByteRange part =
        extentOf(access, trace.siteOf(access)).within({cell * cellBytes, (cell + 1) * cellBytes});
    if (part.begin >= part.end)
        return {};
    CellBits found;
    std::memcpy(&found.bits, std::as_bytes(std::span(words)).data() + (part.begin - access.offsetBytes),
                part.end - part.begin);
    const std::size_t shift = 8 * (part.begin - cell * cellBytes);
    return {found.bits << shift, ~std::uint64_t{0} >> (64 - 8 * (part.end - part.begin)) << shift};
}

void LastWrites::add(std::size_t cell, EventIndex write) {
    if (m_free == 0) {
        m_free = static_cast<std::uint32_t>(m_entries.size());
        m_entries.emplace_back();
    }
    const std::uint32_t taken = std::exchange(m_free, m_entries[m_free].next);
    m_entries[taken] = {write, std::exchange(m_first[cell], taken)};
}

void LastWrites::forEachCell(std::size_t cells,
                             const std::function<void(std::size_t, std::vector<EventIndex>&)>& visit) const {
    std::vector<EventIndex> writes;
    m_first.forEachIn(0, cells, [&](std::size_t cell, std::uint32_t first) {
        writes.clear();
        for (std::uint32_t at = first; at != 0; at = m_entries[at].next)
            writes.push_back(m_entries[at].write);
        if (!writes.empty())
            visit(cell, writes);
    });
}

} // namespace blockscope
