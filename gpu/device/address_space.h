#pragma once

#include "gpu/device/device.h"

#include <deque>

namespace blockscope {

/// Where a device's allocations lie. Each starts in the middle of its own slot of 4 GiB of addresses, so an
/// index that runs off one buffer never lands in another, and an address gives its buffer without a search.
/// An unsigned index of -1 reaches up to 64 GiB on, so the first allocations own a run of slots each. To
/// space all of them so would take more addresses than a process has.
class AddressSpace {
public:
    static constexpr unsigned kSlotBits = 32;
    static constexpr std::uint64_t kStartInSlot = std::uint64_t{1} << (kSlotBits - 1);
    static constexpr std::uint32_t kMostAllocations = 4096;
    static constexpr std::uint32_t kSpacedAllocations = 32;
    static constexpr std::uint32_t kSlotsPerRun = 32;
    /// Which slot of its run holds the allocation.
    static constexpr std::uint32_t kHomeSlot = 7;
    static constexpr std::uint32_t kSpacedSlots = kSpacedAllocations * kSlotsPerRun;
    static constexpr std::uint64_t kSpanBytes =
        std::uint64_t{kSpacedSlots + kMostAllocations - kSpacedAllocations} << kSlotBits;

    struct Place {
        std::uint32_t allocation = 0;
        /// May lie outside the allocation.
        std::int32_t offsetBytes = 0;
        /// Further steps of 4 GiB.
        std::int32_t slotsAway = 0;
    };

    /// No process keeps anything here, so a program can map managed memory at the device's own addresses.
    static constexpr std::uint64_t kUsualBase = std::uint64_t{0x10} << 40;

    explicit AddressSpace(std::uint64_t base) : m_base(base) {}

    /// Throws `Error` if there are too many allocations, or the size is 2 GiB or more. A number is used again
    /// only once all are taken, so that a stale pointer is seen for what it is.
    DevicePointer add(std::size_t sizeBytes);
    /// Leaves the allocation with a size of 0, and returns its number.
    std::uint32_t remove(DevicePointer allocation);
    void clear() { *this = AddressSpace(m_base); }

    [[nodiscard]] std::uint64_t base() const { return m_base; }
    /// By allocation number.
    [[nodiscard]] const std::vector<std::uint32_t>& sizes() const { return m_sizes; }

    /// The number of what `add` returned.
    [[nodiscard]] std::uint32_t numberOf(DevicePointer allocation) const {
        return locateRange(allocation, 0).allocation;
    }
    /// The allocation whose slots hold `address`, if any.
    [[nodiscard]] std::optional<Place> locate(std::uint64_t address) const {
        const std::uint64_t slot = (address - m_base) >> kSlotBits;
        const bool isSpaced = slot < kSpacedSlots;
        const std::uint64_t allocation =
            isSpaced ? slot / kSlotsPerRun : slot - kSpacedSlots + kSpacedAllocations;
        if (allocation >= m_sizes.size())
            return std::nullopt;
        return Place{static_cast<std::uint32_t>(allocation),
                     static_cast<std::int32_t>(address - m_base - kStartInSlot),
                     isSpaced ? static_cast<std::int32_t>(slot % kSlotsPerRun - kHomeSlot) : 0};
    }
    [[nodiscard]] bool holds(const Place& place, std::size_t sizeBytes) const {
        return place.slotsAway == 0 && place.offsetBytes >= 0 &&
               place.offsetBytes + sizeBytes <= m_sizes[place.allocation];
    }
    /// Throws `Error` unless all of the range is in one allocation.
    [[nodiscard]] Place locateRange(DevicePointer begin, std::size_t sizeBytes) const;

private:
    std::uint64_t m_base;
    std::vector<std::uint32_t> m_sizes;
    /// The oldest first.
    std::deque<std::uint32_t> m_removed;
};

} // namespace blockscope
