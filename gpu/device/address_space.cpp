#include "gpu/device/address_space.h"

#include "gpu/support/error.h"
#include "gpu/support/wording.h"

namespace blockscope {

namespace {

constexpr std::uint64_t kStartInSlot = std::uint64_t{1} << (AddressSpace::kSlotBits - 1);
/// Which slot of its run holds an allocation's start.
constexpr std::uint64_t kHomeSlot = 7;
constexpr std::uint64_t kFirstSingleSlot = AddressSpace::kRuns * AddressSpace::kSlotsPerRun;
constexpr std::uint64_t kFirstLargeSlot = AddressSpace::kSlots - kFirstSingleSlot;
static_assert(kFirstLargeSlot % AddressSpace::kSlotsPerRun == 0);

} // namespace

std::uint64_t AddressSpace::takeLargeRun() {
    for (std::uint32_t tried = 0; tried < kRuns; ++tried) {
        const std::uint64_t slot = kFirstLargeSlot + m_nextLargeRun++ % kRuns * kSlotsPerRun + kHomeSlot;
        const Allocation owner =
            m_owners[slot] == kNoAllocation ? Allocation() : m_allocations[m_owners[slot]];
        if (owner.sizeBytes == 0 || (owner.begin - m_base) >> kSlotBits != slot)
            return slot;
    }
    throw Error("a run can hold " + counted(kRuns, "buffer") + " of 2 GiB or more at once",
                "Join some of them.");
}

DevicePointer AddressSpace::add(std::size_t sizeBytes, std::optional<DevicePointer> at) {
    if (m_allocations.size() == kMostAllocations && m_removed.empty())
        throw Error("a run can hold " + counted(kMostAllocations, "buffer") + " at once",
                    "Join some of them.");
    if (sizeBytes > kLargestAllocationBytes)
        throw Error("a buffer of " + counted(static_cast<std::int64_t>(sizeBytes), "byte") + " is too large",
                    "Keep each buffer within " + std::to_string(kLargestAllocationBytes >> 30) + " GiB.");
    const std::uint64_t number =
        m_allocations.size() < kMostAllocations ? m_allocations.size() : m_removed.front();
    const std::uint64_t slot = at                          ? (indexOf(*at) - m_base) >> kSlotBits
                               : sizeBytes >= kStartInSlot ? takeLargeRun()
                               : number < kRuns            ? number * kSlotsPerRun + kHomeSlot
                                                           : number - kRuns + kFirstSingleSlot;
    const std::uint64_t begin = m_base + (slot << kSlotBits) + kStartInSlot;
    const bool isRun = slot < kFirstSingleSlot || slot >= kFirstLargeSlot;
    if (at && (slot >= kSlots || indexOf(*at) != begin || m_owners[slot] != kNoAllocation ||
               (isRun ? slot % kSlotsPerRun != kHomeSlot : sizeBytes >= kStartInSlot)))
        throw Error("a buffer cannot lie where the run had it", "Run the program again on this device.");
    if (number == m_allocations.size())
        m_allocations.emplace_back();
    else
        m_removed.pop_front();
    m_allocations[number] = {begin, sizeBytes};
    std::fill_n(&m_owners[isRun ? slot - kHomeSlot : slot], isRun ? kSlotsPerRun : 1, number);
    return DevicePointer{begin};
}

std::uint32_t AddressSpace::remove(DevicePointer allocation) {
    const std::uint32_t number = numberOf(allocation);
    m_allocations[number].sizeBytes = 0;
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
