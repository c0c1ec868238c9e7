#pragma once

#include "gpu/cuda/driver.h"

namespace blockscope::cuda {

// Memory is mapped by hand, so that each buffer lies where `AddressSpace` says. It belongs to the GPU and
// not to a context, so it outlives a change of context.

/// Addresses with no memory behind them yet.
class AddressRange {
public:
    /// It lies at `wanted` if that is free.
    explicit AddressRange(std::size_t sizeBytes, Address wanted = 0);
    AddressRange(const AddressRange&) = delete;
    AddressRange& operator=(const AddressRange&) = delete;
    ~AddressRange();

    [[nodiscard]] Address begin() const { return m_begin; }

private:
    Address m_begin = 0;
    std::size_t m_sizeBytes;
};

/// Plain device memory at a fixed address inside an `AddressRange`.
class MappedMemory {
public:
    explicit MappedMemory(Address begin) : m_begin(begin) {}
    MappedMemory(const MappedMemory&) = delete;
    MappedMemory& operator=(const MappedMemory&) = delete;
    ~MappedMemory() { unmap(); }

    /// Makes it at least this large. Growing loses the contents.
    void reserve(std::size_t sizeBytes);
    void unmap() noexcept;
    [[nodiscard]] Address begin() const { return m_begin; }
    [[nodiscard]] std::size_t sizeBytes() const { return m_sizeBytes; }

private:
    Address m_begin;
    std::size_t m_sizeBytes = 0;
};

} // namespace blockscope::cuda
