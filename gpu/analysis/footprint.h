#pragma once

#include "gpu/analysis/analysis.h"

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

/// An access that overlaps another starts at most this far before it.
constexpr std::int32_t kAccessReachBytes = 15;

/// True if the bytes of two masks meet, where the second starts `distanceBytes` after the first.
[[nodiscard]] inline bool masksOverlap(std::uint32_t first, std::uint32_t second,
                                       std::int32_t distanceBytes) {
    return ((distanceBytes < 0 ? second >> -distanceBytes : second << distanceBytes) & first) != 0;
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
        for (std::size_t buffer = 0; buffer < trace.buffers.size(); ++buffer)
            if (trace.buffers[buffer].space == MemorySpace::Shared)
                if (auto entry = m_states.extract({static_cast<BufferId>(buffer), launch, block}))
                    finish(entry.key(), entry.mapped());
    }

    [[nodiscard]] std::map<BufferCopy, State>& all() { return m_states; }

private:
    std::map<BufferCopy, State> m_states;
    std::pair<const BufferCopy, State>* m_last = nullptr;
};

} // namespace blockscope
