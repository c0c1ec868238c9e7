#pragma once

#include "gpu/trace/buffer.h"
#include "gpu/trace/event.h"

#include <algorithm>

namespace blockscope::sim {

/// The local memory of a warp's lanes. It grows as it is used, since most of a stack never is.
class LocalMemory {
public:
    /// What the lane has so far. The rest is zeros.
    [[nodiscard]] std::span<const std::byte> of(unsigned lane) const {
        return std::span(m_bytes).subspan(lane * m_laneBytes, m_laneBytes);
    }

    [[nodiscard]] std::byte* at(unsigned lane, std::size_t offsetBytes, std::size_t sizeBytes) {
        if (offsetBytes + sizeBytes > m_laneBytes)
            grow(offsetBytes + sizeBytes);
        return m_bytes.data() + lane * m_laneBytes + offsetBytes;
    }

    void zero() { std::ranges::fill(m_bytes, std::byte{0}); }

private:
    void grow(std::size_t neededBytes) {
        // An odd number of cache lines keeps the lanes from crowding one set of the cache.
        constexpr std::size_t kLineBytes = 64;
        const std::size_t laneBytes = ((neededBytes * 3 / 2 / kLineBytes + 1) | 1) * kLineBytes;
        Bytes larger(laneBytes * kWarpSize);
        for (unsigned lane = 0; lane < kWarpSize; ++lane)
            std::ranges::copy(of(lane), larger.data() + lane * laneBytes);
        m_bytes = std::move(larger);
        m_laneBytes = laneBytes;
    }

    Bytes m_bytes;
    std::size_t m_laneBytes = 0;
};

} // namespace blockscope::sim
