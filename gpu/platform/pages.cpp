#include "gpu/platform/pages.h"

#include <array>
#include <memory>

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

namespace blockscope {

std::uint64_t pageBytes() {
    static const auto size = static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
    return size;
}

void adviseOnPages(std::span<std::byte> bytes, PageAdvice advice) {
    constexpr int kPopulateWrite = 23; // MADV_POPULATE_WRITE, which glibc has only since 2.35.
    constexpr std::array kAdvice{MADV_HUGEPAGE, kPopulateWrite, MADV_DONTNEED};
    void* begin = bytes.data();
    std::size_t sizeBytes = bytes.size();
    if (std::align(pageBytes(), pageBytes(), begin, sizeBytes) != nullptr)
        madvise(begin, sizeBytes / pageBytes() * pageBytes(), kAdvice.at(static_cast<std::size_t>(advice)));
}

std::uint64_t bytesWorthReserving() {
    rlimit limit{};
    for (const auto resource : {RLIMIT_AS, RLIMIT_DATA})
        if (getrlimit(resource, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY)
            return 0;
    // The system refuses any one request for all of its memory.
    return static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) / 8 * 7 * pageBytes();
}

} // namespace blockscope
