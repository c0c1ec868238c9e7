#pragma once

#include "gpu/platform/descriptor.h"
#include "gpu/platform/pages.h"

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

namespace blockscope {

/// A file in memory, whose parts this process and a child both map.
class MemoryFile {
public:
    /// A mapped part. Its pages go back to the system with it, and the file must outlive it.
    class Part {
    public:
        [[nodiscard]] std::span<std::byte> bytes() const {
            return {m_mapped.get(), m_mapped.get_deleter().sizeBytes};
        }
        [[nodiscard]] std::uint64_t fileOffset() const { return m_mapped.get_deleter().fileOffset; }

    private:
        friend class MemoryFile;
        struct Release {
            int file;
            std::uint64_t fileOffset;
            std::size_t sizeBytes;

            void operator()(std::byte* bytes) const;
        };

        Part(std::byte* bytes, const Release& release) : m_mapped(bytes, release) {}

        std::unique_ptr<std::byte, Release> m_mapped;
    };

    MemoryFile();

    [[nodiscard]] const Descriptor& descriptor() const { return m_file; }
    /// Zeros, at a page boundary. Empty if there is no room.
    [[nodiscard]] std::optional<Part> append(std::size_t sizeBytes);

private:
    Descriptor m_file;
    std::uint64_t m_sizeBytes = 0;
};

} // namespace blockscope
