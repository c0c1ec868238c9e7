#include "gpu/cuda/device_memory.h"

#include <algorithm>
#include <utility>

namespace blockscope::cuda {

namespace {

std::size_t inWholePages(std::size_t sizeBytes) {
    const AllocationProperties properties;
    std::size_t granule = 0;
    driver().check(driver().getGranularity(&granule, &properties, 0), "report its page size");
    return (std::max<std::size_t>(sizeBytes, 1) + granule - 1) / granule * granule;
}

} // namespace

AddressRange::AddressRange(std::size_t sizeBytes, Address wanted) : m_sizeBytes(inWholePages(sizeBytes)) {
    driver().check(driver().reserveAddresses(&m_begin, m_sizeBytes, 0, wanted, 0), "reserve addresses");
}

AddressRange::~AddressRange() {
    driver().freeAddresses(m_begin, m_sizeBytes);
}

void MappedMemory::reserve(std::size_t sizeBytes) {
    if (m_sizeBytes > 0 && sizeBytes <= m_sizeBytes)
        return;
    unmap();
    const Driver& api = driver();
    const AllocationProperties properties;
    const std::size_t rounded = inWholePages(sizeBytes);
    Allocation allocation = 0;
    api.check(api.createMemory(&allocation, rounded, &properties, 0), "allocate memory");
    const Status mapped = api.mapMemory(m_begin, rounded, 0, allocation, 0);
    // The mapping keeps the memory alive, and unmapping then frees it.
    api.check(api.releaseMemory(allocation), "allocate memory");
    api.check(mapped, "map memory");
    m_sizeBytes = rounded;
    const AccessDescription access;
    api.check(api.setAccess(m_begin, rounded, &access, 1), "map memory");
}

void MappedMemory::unmap() noexcept {
    if (m_sizeBytes > 0)
        driver().unmapMemory(m_begin, std::exchange(m_sizeBytes, 0));
}

} // namespace blockscope::cuda
