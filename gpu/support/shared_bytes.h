#pragma once

#include "gpu/support/bytes.h"

#include <memory>

namespace blockscope {

/// Bytes that all of their copies share, so that a copy of a trace does not copy its buffers.
class SharedBytes {
public:
    SharedBytes() = default;
    SharedBytes(Bytes bytes) : m_bytes(std::make_shared<Bytes>(std::move(bytes))) {}

    [[nodiscard]] const Bytes& get() const {
        static const Bytes kNone;
        return m_bytes ? *m_bytes : kNone;
    }
    operator const Bytes&() const { return get(); }

    [[nodiscard]] const std::byte* data() const { return m_bytes ? m_bytes->data() : nullptr; }
    [[nodiscard]] std::size_t size() const { return m_bytes ? m_bytes->size() : 0; }
    [[nodiscard]] bool empty() const { return size() == 0; }
    [[nodiscard]] const std::byte* begin() const { return data(); }
    [[nodiscard]] const std::byte* end() const { return data() + size(); }
    [[nodiscard]] std::byte operator[](std::size_t index) const { return (*m_bytes)[index]; }

    void clear() { m_bytes.reset(); }

    /// Copies the bytes first if they are shared. The reference is good until this object is copied.
    [[nodiscard]] Bytes& edit() {
        if (m_bytes.use_count() != 1)
            m_bytes = std::make_shared<Bytes>(get());
        return *m_bytes;
    }

    bool operator==(const SharedBytes& other) const {
        return m_bytes == other.m_bytes || get() == other.get();
    }
    bool operator==(const Bytes& other) const { return get() == other; }

private:
    std::shared_ptr<Bytes> m_bytes;
};

} // namespace blockscope
