#include "gpu/platform/zeroed_bytes.h"

#include <cstdlib>
#include <new>
#include <sys/mman.h>

namespace blockscope {
namespace {

/// From this size on the bytes get huge pages, which are far quicker to fill and to reach at random.
constexpr std::size_t kLeastMappedBytes = 2 << 20;

} // namespace

ZeroedBytes::ZeroedBytes(std::size_t sizeBytes) {
    void* const bytes = sizeBytes < kLeastMappedBytes ? std::calloc(sizeBytes + 1, 1)
                                                      : mmap(nullptr, sizeBytes, PROT_READ | PROT_WRITE,
                                                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (bytes == nullptr || bytes == MAP_FAILED)
        throw std::bad_alloc();
    if (sizeBytes >= kLeastMappedBytes)
        madvise(bytes, sizeBytes, MADV_HUGEPAGE);
    m_bytes = {static_cast<std::byte*>(bytes), {sizeBytes}};
}

void ZeroedBytes::Release::operator()(std::byte* bytes) const {
    if (sizeBytes < kLeastMappedBytes)
        std::free(bytes);
    else
        munmap(bytes, sizeBytes);
}

} // namespace blockscope
