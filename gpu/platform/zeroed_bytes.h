#pragma once

#include <cstddef>
#include <memory>
#include <span>

namespace blockscope {

/// Bytes that start as zeros. Of many, only the pages that are touched take memory.
class ZeroedBytes {
public:
    ZeroedBytes() = default;
    /// Throws `std::bad_alloc`.
    explicit ZeroedBytes(std::size_t sizeBytes);

    [[nodiscard]] std::byte* data() const { return m_bytes.get(); }
    [[nodiscard]] std::size_t size() const { return m_bytes ? m_bytes.get_deleter().sizeBytes : 0; }
    [[nodiscard]] std::span<std::byte> span() const { return {data(), size()}; }

private:
    struct Release {
        std::size_t sizeBytes;
        void operator()(std::byte* bytes) const;
    };

    std::unique_ptr<std::byte, Release> m_bytes;
};

} // namespace blockscope
