#include "gpu/device/address_space.h"

#include "gpu/support/error.h"
#include "gpu/support/wording.h"

namespace blockscope {

DevicePointer AddressSpace::add(std::size_t sizeBytes) {
    if (m_sizes.size() == kMostAllocations)
        throw Error("a run can hold " + counted(kMostAllocations, "buffer") + " at most",
                    "Join some of them.");
    if (sizeBytes >= kStartInSlot)
        throw Error("a buffer of " + counted(static_cast<std::int64_t>(sizeBytes), "byte") + " is too large",
                    "Keep each buffer under 2 GiB.");
    const std::uint64_t number = m_sizes.size();
    const std::uint64_t slot = number < kSpacedAllocations ? number * kSlotsPerRun + kHomeSlot
                                                           : number - kSpacedAllocations + kSpacedSlots;
    m_sizes.push_back(static_cast<std::uint32_t>(sizeBytes));
    return DevicePointer{m_base + (slot << kSlotBits) + kStartInSlot};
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
