#pragma once

#include "gpu/device/recorder.h"
#include "gpu/platform/descriptor.h"
#include "gpu/runtime/client/wire.h"

namespace blockscope::runtime {

/// The host's side of managed and pinned memory. Each such buffer is a plain one on the device, and a part
/// of a file that the program maps at the same address. Between launches the file is the truth.
class HostMemory {
public:
    explicit HostMemory(Recorder& recorder);

    [[nodiscard]] const Descriptor& file() const { return m_file; }
    /// Gives a buffer a host side of zeros. Returns its place in the file.
    std::uint64_t add(BufferId buffer);
    /// Brings the device's side up to date for the last time.
    void remove(BufferId buffer);
    /// Empty if the buffer has no host side.
    [[nodiscard]] std::span<std::byte> bytesOf(BufferId buffer) const;

    /// Notes the pointers in bytes that the device can read. Most pinned memory only stages copies, and a
    /// buffer that no kernel can know of need not be kept equal.
    void notePointersIn(std::span<const std::byte> bytes);
    /// Gives the device what the host has changed, and returns those buffers.
    std::vector<BufferId> pushChanges();
    /// Gives the host all that the device holds in a buffer, which kernels know of from then on.
    void takeFromDevice(BufferId buffer);
    /// Gives the host what the device has changed in a buffer.
    void pullChanges(BufferId buffer);

private:
    struct Unmap {
        std::size_t sizeBytes;
        void operator()(std::byte* bytes) const;
    };
    struct Side {
        std::unique_ptr<std::byte, Unmap> mapped;
        std::uint64_t fileOffset = 0;
        /// What the device holds; empty while no kernel can know of the buffer.
        Bytes onDevice;

        [[nodiscard]] std::span<std::byte> bytes() const {
            return {mapped.get(), mapped.get_deleter().sizeBytes};
        }
    };

    bool push(BufferId buffer, Side& side);

    Recorder& m_recorder;
    Descriptor m_file;
    std::uint64_t m_fileBytes = 0;
    std::map<BufferId, Side> m_sides;
    std::set<BufferId> m_unknown;
};

/// The size of the system's pages.
[[nodiscard]] std::uint64_t pageBytes();

} // namespace blockscope::runtime
