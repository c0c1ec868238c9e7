#include "gpu/device/address_space.h"

#include "gpu/support/error.h"
#include "gpu/support/wording.h"

namespace blockscope {

DevicePointer AddressSpace::add(std::size_t sizeBytes) {
    if (m_sizes.size() == kMostAllocations && m_removed.empty())
        throw Error("a run can hold " + counted(kMostAllocations, "buffer") + " at once",
                    "Join some of them.");
    if (sizeBytes >= kStartInSlot)
        throw Error("a buffer of " + counted(static_cast<std::int64_t>(sizeBytes), "byte") + " is too large",
                    "Keep each buffer under 2 GiB.");
    std::uint64_t number = m_sizes.size();
    if (number < kMostAllocations) {
        m_sizes.emplace_back();
    } else {
        number = m_removed.front();
        m_removed.pop_front();
    }
    const std::uint64_t slot = number < kSpacedAllocations ? number * kSlotsPerRun + kHomeSlot
                                                           : number - kSpacedAllocations + kSpacedSlots;
    m_sizes[number] = static_cast<std::uint32_t>(sizeBytes);
    return DevicePointer{m_base + (slot << kSlotBits) + kStartInSlot};
}

std::uint32_t AddressSpace::remove(DevicePointer allocation) {
    const std::uint32_t number = numberOf(allocation);
    m_sizes[number] = 0;
    m_removed.push_back(number);
    return number;
}

AddressSpace::Place AddressSpace::locateRange(DevicePointer begin, std::size_t sizeBytes) const {
    const auto place = locate(indexOf(begin));
    if (!place || !holds(*place, sizeBytes))
        throw Error("a copy of " + counted(static_cast<std::int64_t>(sizeBytes), "byte") +
                        " does not fit in its buffer",
                    "Check the size of the buffer and of the data.");
    return *place;
}

} // namespace blockscope
