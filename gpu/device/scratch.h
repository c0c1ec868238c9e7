#pragma once

#include "gpu/device/device.h"

#include <utility>

namespace blockscope {

/// Zero-filled memory on a device that no kernel of the user's can reach. It must not outlive the device.
class Scratch {
public:
    Scratch() = default;
    Scratch(Device& device, std::size_t sizeBytes)
        : m_device(&device), m_begin(device.allocateScratch(sizeBytes)), m_sizeBytes(sizeBytes) {}
    Scratch(Scratch&& other) noexcept { swap(other); }
    Scratch& operator=(Scratch other) noexcept {
        swap(other);
        return *this;
    }
    ~Scratch() {
        if (m_device != nullptr)
            m_device->releaseScratch(m_begin);
    }

    [[nodiscard]] DevicePointer at(std::uint64_t offsetBytes) const { return m_begin + offsetBytes; }
    [[nodiscard]] std::size_t sizeBytes() const { return m_sizeBytes; }

private:
    void swap(Scratch& other) noexcept {
        std::swap(m_device, other.m_device);
        std::swap(m_begin, other.m_begin);
        std::swap(m_sizeBytes, other.m_sizeBytes);
    }

    Device* m_device = nullptr;
    DevicePointer m_begin{};
    std::size_t m_sizeBytes = 0;
};

} // namespace blockscope
