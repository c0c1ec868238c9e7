#pragma once

#include "gpu/analysis/analysis.h"
#include "gpu/analysis/range_map.h"

namespace blockscope {

/// The copy of its buffer that an access touches.
[[nodiscard]] inline BufferCopy copyOf(const Trace& trace, const Event& access, std::uint32_t launch,
                                       BlockId block) {
    if (trace.buffer(access.buffer).space == MemorySpace::Global)
        return {access.buffer};
    return {access.buffer, launch, block};
}

/// Calls `visit` with the offset in its buffer of each byte that an access touches.
template <typename Visit>
void forEachByte(const Event& access, std::uint32_t usedBytes, Visit visit) {
    for (; usedBytes != 0; usedBytes &= usedBytes - 1)
        visit(static_cast<std::size_t>(access.offsetBytes) + std::countr_zero(usedBytes));
}

/// From the first byte of an access to its last, unused ones included.
[[nodiscard]] inline ByteRange extentOf(const Event& access, const Site& site) {
    const auto begin = static_cast<std::size_t>(access.offsetBytes);
    return {begin, begin + site.sizeBytes};
}

/// From the first byte of a transfer to its last, gaps between rows included.
[[nodiscard]] inline ByteRange extentOf(const Transfer& transfer) {
    return {transfer.offsetBytes,
            transfer.offsetBytes + (transfer.rows - 1) * transfer.pitchBytes + transfer.rowBytes};
}

/// Calls `visit` with each unbroken range that a transfer touches.
template <typename Visit>
void forEachRow(const Transfer& transfer, Visit visit) {
    if (transfer.rowBytes == transfer.pitchBytes)
        return visit(extentOf(transfer));
    for (std::size_t row = 0; row < transfer.rows; ++row) {
        const std::size_t begin = transfer.offsetBytes + row * transfer.pitchBytes;
        visit(ByteRange{begin, begin + transfer.rowBytes});
    }
}

[[nodiscard]] inline IndexSet rowsOf(const Transfer& transfer) {
    IndexSet bytes;
    forEachRow(transfer, [&](ByteRange row) { bytes.append(IndexSet::Range{row.begin, row.end}); });
    return bytes;
}

[[nodiscard]] inline IndexSet setOfRuns(std::span<const IndexSet::Run> runs) {
    IndexSet bytes;
    for (const IndexSet::Run& run : runs)
        bytes.append(run);
    return bytes;
}

/// The bits of `usedBytes` for those bytes of an access that lie in `range`.
[[nodiscard]] inline std::uint32_t usedBytesIn(const Event& access, const Site& site, ByteRange range) {
    const ByteRange part = extentOf(access, site).within(range);
    if (part.begin >= part.end)
        return 0;
    return site.usedBytes & (((1U << (part.end - part.begin)) - 1) << (part.begin - access.offsetBytes));
}

/// Notes a race on the cells that hold `bytes` of `buffer`.
inline void markRace(CellMap& cells, const Buffer& buffer, ByteRange bytes, Severity severity) {
    const std::size_t cellBytes = sizeOf(buffer.type);
    for (std::size_t cell = bytes.begin / cellBytes; cell * cellBytes < bytes.end; ++cell)
        cells.cells[cell].race = std::max(cells.cells[cell].race, std::optional(severity));
}

/// The same for the bytes of an access that have a bit in `usedBytes`.
inline void markRace(CellMap& cells, const Buffer& buffer, const Event& access, std::uint32_t usedBytes,
                     Severity severity) {
    forEachByte(access, usedBytes, [&, cellBytes = sizeOf(buffer.type)](std::size_t offset) {
        std::optional<Severity>& race = cells.cells[offset / cellBytes].race;
        race = std::max(race, std::optional(severity));
    });
}

/// An access that overlaps another starts at most this far before it.
constexpr std::int32_t kAccessReachBytes = 15;

/// The mask of an access's bytes, as seen from another that starts `distanceBytes` before it.
[[nodiscard]] inline std::uint32_t shiftedMask(std::uint32_t mask, std::int32_t distanceBytes) {
    return distanceBytes < 0 ? mask >> -distanceBytes : mask << distanceBytes;
}

/// True if the bytes of two masks meet, where the second starts `distanceBytes` after the first.
[[nodiscard]] inline bool masksOverlap(std::uint32_t first, std::uint32_t second,
                                       std::int32_t distanceBytes) {
    return (shiftedMask(second, distanceBytes) & first) != 0;
}

/// The byte that a store or an atomic wrote at `offsetBytes` of its buffer.
[[nodiscard]] inline std::byte writtenByte(const Event& write, std::size_t offsetBytes) {
    const std::size_t position = offsetBytes - write.offsetBytes;
    return static_cast<std::byte>(write.written()[position / 8] >> (position % 8 * 8));
}

/// State for each global buffer, and for each shared one in each block that is still running.
template <typename State>
class PerCopy {
public:
    /// A reference stays good until `dropBlock`.
    State& operator[](const BufferCopy& copy) {
        if (m_last == nullptr || copy != m_last->first)
            m_last = &*m_states.try_emplace(copy).first;
        return m_last->second;
    }

    /// Calls `finish` with each shared copy of the block and its state, and forgets it.
    template <typename Finish>
    void dropBlock(const Trace& trace, std::uint32_t launch, BlockId block, Finish finish) {
        m_last = nullptr;
        auto entry = m_states.lower_bound({BufferId{}, launch, block});
        while (entry != m_states.end() && entry->first.launch == launch && entry->first.block == block) {
            const bool isShared = trace.buffer(entry->first.buffer).space == MemorySpace::Shared;
            if (isShared)
                finish(entry->first, entry->second);
            entry = isShared ? m_states.erase(entry) : std::next(entry);
        }
    }

    [[nodiscard]] auto& all() { return m_states; }

private:
    struct ByBlock {
        bool operator()(const BufferCopy& a, const BufferCopy& b) const {
            return std::tie(a.launch, a.block, a.buffer) < std::tie(b.launch, b.block, b.buffer);
        }
    };

    std::map<BufferCopy, State, ByBlock> m_states;
    std::pair<const BufferCopy, State>* m_last = nullptr;
};

} // namespace blockscope
