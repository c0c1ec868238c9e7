#include "gpu/device/request_cost.h"

#include <algorithm>
#include <bit>

namespace blockscope {
namespace {

/// The distinct places that the lanes of one request touch.
class PlaceSet {
public:
    /// Returns the place's number: they count up in the order in which they were first added.
    std::uint32_t add(std::uint64_t place) {
        // Lanes mostly go upwards, and then nothing has to be searched.
        for (std::uint32_t known = place <= m_highest ? m_size : 0; known > 0; --known)
            if (m_places[known - 1] == place)
                return known - 1;
        m_highest = std::max(m_highest, place);
        m_places[m_size] = place;
        return m_size++;
    }
    [[nodiscard]] std::uint32_t size() const { return m_size; }

private:
    std::array<std::uint64_t, kWarpSize> m_places{};
    std::uint64_t m_highest = 0;
    std::uint32_t m_size = 0;
};

/// True if no two lanes want different words of one bank. This is far quicker to tell than the turns are.
bool needsOnePass(std::span<const std::uint64_t> places) {
    std::array<std::uint64_t, kBanks> lastOfBank{};
    for (const std::uint64_t place : places)
        lastOfBank[place / kBankBytes % kBanks] = place / kBankBytes;
    return std::ranges::all_of(places, [&](std::uint64_t place) {
        return lastOfBank[place / kBankBytes % kBanks] == place / kBankBytes;
    });
}

} // namespace

/// Banks serve 128 bytes a pass, so 8-byte accesses go half a warp at a time and 16-byte ones a quarter.
/// Lanes that ask for the same word share a pass.
RequestCost costInBanks(std::span<const std::uint64_t> places, std::uint32_t lanes, std::uint32_t sizeBytes,
                        BankTurns* turns) {
    if (turns == nullptr && sizeBytes <= kBankBytes && needsOnePass(places))
        return {1, 1};
    const int unitShift = std::countr_zero(std::max(sizeBytes, kBankBytes));
    const std::uint32_t lanesPerPhase = kBanks * kBankBytes >> unitShift;
    RequestCost cost;
    PlaceSet units;
    std::array<std::uint8_t, kBanks> depth{};
    std::array<std::uint8_t, kWarpSize> waitsOfUnit{};
    std::uint32_t phase = ~0U;
    std::uint32_t firstPass = 0;
    for (std::size_t index = 0; index < places.size(); ++index, lanes &= lanes - 1) {
        if (const std::uint32_t own = std::countr_zero(lanes) % kWarpSize & ~(lanesPerPhase - 1);
            own != phase) {
            phase = own;
            units = {};
            depth = {};
            firstPass = cost.taken;
            ++cost.ideal;
        }
        const std::uint32_t known = units.size();
        const std::uint32_t unit = units.add(places[index] >> unitShift);
        if (unit == known)
            waitsOfUnit[unit] = depth[places[index] >> unitShift & (lanesPerPhase - 1)]++;
        const std::uint32_t pass = firstPass + waitsOfUnit[unit];
        cost.taken = std::max(cost.taken, pass + 1);
        if (turns != nullptr)
            (*turns)[index] = {static_cast<std::uint8_t>(pass), waitsOfUnit[unit]};
    }
    return cost;
}

RequestCost costInSectors(std::span<const std::uint64_t> places, std::uint32_t sizeBytes) {
    PlaceSet sectors;
    // By sector: a bit for each byte at which an access starts.
    std::array<std::uint32_t, kWarpSize> starts{};
    std::uint32_t cells = 0;
    for (const std::uint64_t place : places) {
        std::uint32_t& bits = starts[sectors.add(place / kSectorBytes)];
        cells += (bits >> place % kSectorBytes & 1) ^ 1;
        bits |= 1U << place % kSectorBytes;
    }
    return {sectors.size(), (cells * sizeBytes + kSectorBytes - 1) / kSectorBytes};
}

} // namespace blockscope
