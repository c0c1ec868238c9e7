#include "gpu/platform/memory_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

namespace blockscope {

void MemoryFile::Part::Release::operator()(std::byte* bytes) const {
    munmap(bytes, sizeBytes);
    fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(fileOffset),
              static_cast<off_t>(sizeBytes));
}

MemoryFile::MemoryFile() : m_file(memfd_create("host-memory", MFD_CLOEXEC)) {}

std::optional<MemoryFile::Part> MemoryFile::append(std::size_t sizeBytes) {
    const std::uint64_t offset = m_sizeBytes;
    m_sizeBytes += (sizeBytes + pageBytes() - 1) / pageBytes() * pageBytes();
    void* const mapped = ftruncate(m_file.number(), static_cast<off_t>(m_sizeBytes)) != 0
                             ? MAP_FAILED
                             : mmap(nullptr, sizeBytes, PROT_READ | PROT_WRITE, MAP_SHARED, m_file.number(),
                                    static_cast<off_t>(offset));
    if (mapped == MAP_FAILED)
        return std::nullopt;
    return Part(static_cast<std::byte*>(mapped), {m_file.number(), offset, sizeBytes});
}

} // namespace blockscope
