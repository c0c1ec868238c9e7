#pragma once

#include "gpu/device/device.h"

#include <deque>

namespace blockscope {

/// Where a device's allocations lie. Each starts in the middle of its own slot of 4 GiB of addresses, so an
/// index that runs off one buffer never lands in another, and an address gives its buffer without a search.
/// An unsigned index of -1 reaches up to 64 GiB on, so the first allocations own a run of slots each, as do
/// those that fit in no single slot. To space all of them so would take more addresses than a process has.
class AddressSpace {
public:
    static constexpr unsigned kSlotBits = 32;
    static constexpr std::uint32_t kMostAllocations = 4096;
    /// How many allocations get a run of slots for being the first, and how many for being large.
    static constexpr std::uint32_t kRuns = 32;
    static constexpr std::uint32_t kSlotsPerRun = 32;
    /// The runs of the first allocations, the single slots, and the runs of the large ones.
    static constexpr std::uint32_t kSlots = 2 * kRuns * kSlotsPerRun + kMostAllocations - kRuns;
    static constexpr std::uint64_t kSpanBytes = std::uint64_t{kSlots} << kSlotBits;
    static constexpr std::uint64_t kLargestAllocationBytes = std::uint64_t{96} << 30;
    static constexpr std::uint16_t kNoAllocation = 0xffff;

    struct Allocation {
        std::uint64_t begin = 0;
        /// 0 once it is freed.
        std::uint64_t sizeBytes = 0;
    };
    struct Place {
        std::uint32_t allocation = 0;
        /// May lie outside the allocation.
        std::int64_t offsetBytes = 0;
    };

    /// No process keeps anything here, so a program can map managed memory at the device's own addresses.
    static constexpr std::uint64_t kUsualBase = std::uint64_t{0x10} << 40;

    explicit AddressSpace(std::uint64_t base) : m_base(base) {}

    /// Throws `Error` if there are too many allocations, or this one is too large. A number is used again
    /// only once all are taken, so that a stale pointer is seen for what it is. A replay says `at` which
    /// address the run had the allocation.
    DevicePointer add(std::size_t sizeBytes, std::optional<DevicePointer> at = {});
    /// Leaves the allocation with a size of 0, and returns its number.
    std::uint32_t remove(DevicePointer allocation);
    void clear() { *this = AddressSpace(m_base); }

    [[nodiscard]] std::uint64_t base() const { return m_base; }
    /// By allocation number.
    [[nodiscard]] const std::vector<Allocation>& allocations() const { return m_allocations; }
    /// By slot: the number of the allocation that owns it, or `kNoAllocation`.
    [[nodiscard]] const std::vector<std::uint16_t>& owners() const { return m_owners; }
    /// The number of what `add` returned.
    [[nodiscard]] std::uint32_t numberOf(DevicePointer allocation) const {
        return locateRange(allocation, 0).allocation;
    }

    [[nodiscard]] bool spans(DevicePointer address) const { return indexOf(address) - m_base < kSpanBytes; }
    /// The allocation whose slots hold `address`, if any.
    [[nodiscard]] std::optional<Place> locate(std::uint64_t address) const {
        const std::uint64_t slot = (address - m_base) >> kSlotBits;
        if (slot >= kSlots || m_owners[slot] == kNoAllocation)
            return std::nullopt;
        return Place{m_owners[slot],
                     static_cast<std::int64_t>(address - m_allocations[m_owners[slot]].begin)};
    }
    [[nodiscard]] bool holds(const Place& place, std::size_t sizeBytes) const {
        return place.offsetBytes >= 0 &&
               place.offsetBytes + sizeBytes <= m_allocations[place.allocation].sizeBytes;
    }
    /// Throws `Error` unless all of the range is in one allocation.
    [[nodiscard]] Place locateRange(DevicePointer begin, std::size_t sizeBytes) const;

private:
    [[nodiscard]] std::uint64_t takeLargeRun();

    std::uint64_t m_base;
    std::vector<Allocation> m_allocations;
    std::vector<std::uint16_t> m_owners = std::vector<std::uint16_t>(kSlots, kNoAllocation);
    /// The oldest first.
    std::deque<std::uint32_t> m_removed;
    std::uint32_t m_nextLargeRun = 0;
};

} // namespace blockscope
