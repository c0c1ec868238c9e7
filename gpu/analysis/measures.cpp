#include "gpu/analysis/measures.h"

#include <algorithm>

namespace blockscope {
namespace {

constexpr std::uint32_t kSectorBytes = 32;
constexpr std::uint32_t kBanks = 32;
constexpr std::uint32_t kBankBytes = 4;

/// The distinct places that the lanes of one request touch.
class PlaceSet {
public:
    /// Returns true if the place is new.
    bool add(const Event& access, std::uint32_t unitBytes) {
        const std::uint64_t place =
            std::uint64_t{indexOf(access.buffer)} << 32 | access.offsetBytes / unitBytes;
        // Lanes mostly go upwards, and then nothing has to be searched.
        if (m_size > 0 && place <= m_highest &&
            std::find(m_places.begin(), m_places.begin() + m_size, place) != m_places.begin() + m_size)
            return false;
        m_highest = std::max(m_highest, place);
        m_places[m_size++] = place;
        return true;
    }
    [[nodiscard]] std::uint32_t size() const { return m_size; }

private:
    std::array<std::uint64_t, kWarpSize> m_places{};
    std::uint64_t m_highest = 0;
    std::uint32_t m_size = 0;
};

/// Banks serve 128 bytes a pass, so 8-byte accesses go half a warp at a time and 16-byte ones a quarter.
/// Lanes that ask for the same word share a pass.
void measureBanks(const Launch& launch, std::span<const Event* const> lanes, std::uint32_t sizeBytes,
                  LineMeasure& measure) {
    const std::uint32_t unitBytes = std::max(sizeBytes, kBankBytes);
    const std::uint32_t lanesPerPhase = kBanks * kBankBytes / unitBytes;
    PlaceSet places;
    std::array<std::uint8_t, kBanks> depth{};
    std::uint32_t phase = ~0U;
    std::uint8_t deepest = 0;
    for (const Event* access : lanes) {
        const std::uint32_t own =
            lanesPerPhase == kWarpSize ? 0 : launch.indexInBlock(access->thread) % kWarpSize / lanesPerPhase;
        if (own != phase) {
            phase = own;
            places = {};
            depth = {};
            deepest = 0;
            ++measure.idealPasses;
        }
        if (places.add(*access, unitBytes) &&
            ++depth[access->offsetBytes / unitBytes % lanesPerPhase] > deepest) {
            ++deepest;
            ++measure.passes;
        }
    }
    ++measure.sharedRequests;
}

void measureSectors(std::span<const Event* const> lanes, std::uint32_t sizeBytes, LineMeasure& measure) {
    PlaceSet sectors;
    PlaceSet cells;
    for (const Event* access : lanes) {
        sectors.add(*access, kSectorBytes);
        cells.add(*access, sizeBytes);
    }
    ++measure.globalRequests;
    measure.sectors += sectors.size();
    measure.idealSectors += (cells.size() * sizeBytes + kSectorBytes - 1) / kSectorBytes;
}

} // namespace

std::vector<LineMeasure> measureLines(const Trace& trace) {
    std::map<std::pair<std::string_view, std::uint32_t>, LineMeasure> lines;
    std::vector<LineMeasure*> lineOf;
    for (const Site& site : trace.sites)
        lineOf.push_back(&lines
                              .try_emplace({site.position.file, site.position.line},
                                           LineMeasure{site.position.file, site.position.line})
                              .first->second);
    std::vector<const Event*> global;
    std::vector<const Event*> shared;
    for (const Launch& launch : trace.launches) {
        const std::span<const Event> events = trace.eventsOf(launch);
        for (std::size_t next = 0; next < events.size();) {
            const Event& first = events[next];
            global.clear();
            shared.clear();
            do {
                const Event& event = events[next++];
                if (event.touchesMemory() && event.kind != EventKind::Atomic &&
                    !trace.buffer(event.buffer).internal)
                    (trace.buffer(event.buffer).space == MemorySpace::Shared ? shared : global)
                        .push_back(&event);
            } while (next < events.size() && (events[next].flags & kStartsRequest) == 0 &&
                     events[next].site == first.site && global.size() + shared.size() < kWarpSize);
            if (!global.empty())
                measureSectors(global, trace.siteOf(first).sizeBytes, *lineOf[indexOf(first.site)]);
            if (!shared.empty())
                measureBanks(launch, shared, trace.siteOf(first).sizeBytes, *lineOf[indexOf(first.site)]);
        }
    }
    std::vector<LineMeasure> measures;
    for (auto& [line, measure] : lines)
        if (measure.globalRequests + measure.sharedRequests > 0)
            measures.push_back(std::move(measure));
    return measures;
}

} // namespace blockscope
