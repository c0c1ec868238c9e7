#include "gpu/analysis/cost/measures.h"

#include "gpu/support/error.h"
#include "gpu/support/parallel.h"
#include "gpu/trace/event_storage.h"

#include <algorithm>
#include <utility>

namespace blockscope {
namespace {

/// The distinct places that the lanes of one request touch.
class PlaceSet {
public:
    /// Returns the place's number: they count up in the order in which they were first added.
    std::uint32_t add(const Event& access, std::uint32_t unitBytes) {
        const std::uint64_t place =
            std::uint64_t{indexOf(access.buffer)} << 48 | access.offsetBytes / unitBytes;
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
bool needsOnePass(std::span<const Event* const> lanes) {
    const auto wordOf = [](const Event* access) {
        return std::uint64_t{indexOf(access->buffer)} << 48 | access->offsetBytes / kBankBytes;
    };
    std::array<std::uint64_t, kBanks> lastOfBank{};
    for (const Event* access : lanes)
        lastOfBank[wordOf(access) % kBanks] = wordOf(access);
    return std::ranges::all_of(
        lanes, [&](const Event* access) { return lastOfBank[wordOf(access) % kBanks] == wordOf(access); });
}

/// Banks serve 128 bytes a pass, so 8-byte accesses go half a warp at a time and 16-byte ones a quarter.
/// Lanes that ask for the same word share a pass.
RequestCost costInBanks(const Launch& launch, std::span<const Event* const> lanes, std::uint32_t sizeBytes,
                        BankTurns* turns) {
    if (turns == nullptr && sizeBytes <= kBankBytes && needsOnePass(lanes))
        return {1, 1};
    const std::uint32_t unitBytes = std::max(sizeBytes, kBankBytes);
    const std::uint32_t lanesPerPhase = kBanks * kBankBytes / unitBytes;
    RequestCost cost;
    PlaceSet places;
    std::array<std::uint8_t, kBanks> depth{};
    std::array<std::uint8_t, kWarpSize> waitsOfPlace{};
    std::uint32_t phase = ~0U;
    std::uint32_t firstPass = 0;
    for (std::size_t index = 0; index < lanes.size(); ++index) {
        const Event& access = *lanes[index];
        const std::uint32_t own =
            lanesPerPhase == kWarpSize ? 0 : launch.indexInBlock(access.thread) % kWarpSize / lanesPerPhase;
        if (own != phase) {
            phase = own;
            places = {};
            depth = {};
            firstPass = cost.taken;
            ++cost.ideal;
        }
        const std::uint32_t known = places.size();
        const std::uint32_t place = places.add(access, unitBytes);
        if (place == known)
            waitsOfPlace[place] = depth[access.offsetBytes / unitBytes % lanesPerPhase]++;
        const std::uint32_t pass = firstPass + waitsOfPlace[place];
        cost.taken = std::max(cost.taken, pass + 1);
        if (turns != nullptr)
            (*turns)[index] = {static_cast<std::uint8_t>(pass), waitsOfPlace[place]};
    }
    return cost;
}

RequestCost costInSectors(std::span<const Event* const> lanes, std::uint32_t sizeBytes) {
    PlaceSet sectors;
    PlaceSet cells;
    for (const Event* access : lanes) {
        sectors.add(*access, kSectorBytes);
        cells.add(*access, sizeBytes);
    }
    return {sectors.size(), (cells.size() * sizeBytes + kSectorBytes - 1) / kSectorBytes};
}

/// One instruction of one warp, by memory space: through a generic pointer it may reach both.
using RequestParts = std::array<WarpRequest, 2>;

bool followsInRequest(const Event& before, const Event& event) {
    return (event.flags & kStartsRequest) == 0 && event.site == before.site;
}

/// Reads the instruction that starts at `first`. Returns where the next one starts.
EventIndex readRequest(const Trace& trace, std::uint32_t launch, EventIndex first, RequestParts& parts) {
    const EventIndex last = trace.launches[launch].firstEvent + trace.launches[launch].eventCount;
    parts[0].accessCount = parts[1].accessCount = 0;
    const std::span<const Event> events = trace.events;
    EventIndex next = first;
    std::uint32_t accessCount = 0;
    BufferId buffer = kNoBuffer;
    WarpRequest* ofBuffer = nullptr;
    do {
        prefetchAfter(events, next);
        const Event& event = events[next++];
        if (!event.touchesMemory())
            continue;
        if (std::exchange(buffer, event.buffer) != event.buffer)
            ofBuffer = trace.buffer(buffer).internal ? nullptr : &parts[indexOf(trace.buffer(buffer).space)];
        if (ofBuffer != nullptr) {
            ofBuffer->accessSlots[ofBuffer->accessCount++] = &event;
            ++accessCount;
        }
    } while (next < last && followsInRequest(events[first], events[next]) && accessCount < kWarpSize);
    for (const MemorySpace space : {MemorySpace::Global, MemorySpace::Shared}) {
        WarpRequest& part = parts[indexOf(space)];
        part.launch = launch;
        part.first = first;
        part.end = next;
        part.space = space;
    }
    return next;
}

/// The first event from `index` on that is marked as the start of a request.
EventIndex nextMarkedStart(const Trace& trace, std::size_t index) {
    while (index > 0 && index < trace.events.size() && (trace.events[index].flags & kStartsRequest) == 0)
        ++index;
    return static_cast<EventIndex>(index);
}

/// By site, with no file or line, for the requests that start from `begin` up to `end`.
std::vector<LineMeasure> measureSites(const Trace& trace, EventIndex begin, EventIndex end) {
    std::vector<LineMeasure> sites(trace.sites.size());
    RequestParts parts;
    for (std::uint32_t number = 0; number < trace.launches.size(); ++number) {
        const Launch& launch = trace.launches[number];
        for (EventIndex next = std::max(begin, launch.firstEvent);
             next < std::min(end, launch.firstEvent + launch.eventCount);) {
            next = readRequest(trace, number, next, parts);
            for (const WarpRequest& request : parts) {
                if (request.accessCount == 0 || request.front().kind == EventKind::Atomic)
                    continue;
                const RequestCost cost = costOf(trace, request);
                LineMeasure& measure = sites[indexOf(request.front().site)];
                const bool isShared = request.space == MemorySpace::Shared;
                ++(isShared ? measure.sharedRequests : measure.globalRequests);
                (isShared ? measure.passes : measure.sectors) += cost.taken;
                (isShared ? measure.idealPasses : measure.idealSectors) += cost.ideal;
            }
        }
    }
    return sites;
}

} // namespace

void forEachRequest(const Trace& trace, const std::function<void(const WarpRequest&)>& visit,
                    const std::stop_token& stop) {
    RequestParts parts;
    for (std::uint32_t number = 0; number < trace.launches.size(); ++number) {
        const Launch& launch = trace.launches[number];
        for (EventIndex next = launch.firstEvent; next < launch.firstEvent + launch.eventCount;) {
            if (stop.stop_requested())
                throw Cancelled();
            next = readRequest(trace, number, next, parts);
            for (const WarpRequest& part : parts)
                if (part.accessCount > 0)
                    visit(part);
        }
    }
}

std::optional<WarpRequest> requestAround(const Trace& trace, EventIndex event) {
    const std::uint32_t launch = trace.launchIndexOf(event);
    EventIndex next = event;
    while (next > trace.launches[launch].firstEvent &&
           followsInRequest(trace.events[next - 1], trace.events[next]))
        --next;
    RequestParts parts;
    while (next <= event)
        next = readRequest(trace, launch, next, parts);
    const Event& own = trace.events[event];
    const WarpRequest& part = own.touchesMemory() ? parts[indexOf(trace.buffer(own.buffer).space)]
                                                  : parts[parts[0].accessCount > 0 ? 0 : 1];
    return part.accessCount > 0 ? std::optional(part) : std::nullopt;
}

RequestCost costOf(const Trace& trace, const WarpRequest& request, BankTurns* turns) {
    const std::uint32_t sizeBytes = trace.siteOf(request.front()).sizeBytes;
    return request.space == MemorySpace::Shared
               ? costInBanks(trace.launches[request.launch], request.accesses(), sizeBytes, turns)
               : costInSectors(request.accesses(), sizeBytes);
}

std::vector<LineMeasure> measureLines(const Trace& trace) {
    std::map<std::pair<std::string_view, std::uint32_t>, LineMeasure> lines;
    std::vector<LineMeasure*> lineOf;
    for (const Site& site : trace.sites)
        lineOf.push_back(&lines
                              .try_emplace({site.position.file, site.position.line},
                                           LineMeasure{site.position.file, site.position.line})
                              .first->second);
    const auto measurePiece = [&](std::size_t begin, std::size_t end) {
        return measureSites(trace, nextMarkedStart(trace, begin), nextMarkedStart(trace, end));
    };
    for (const std::vector<LineMeasure>& sites : inPieces(trace.events.size(), measurePiece))
        for (std::size_t site = 0; site < sites.size(); ++site)
            for (const auto count :
                 {&LineMeasure::globalRequests, &LineMeasure::sectors, &LineMeasure::idealSectors,
                  &LineMeasure::sharedRequests, &LineMeasure::passes, &LineMeasure::idealPasses})
                lineOf[site]->*count += sites[site].*count;
    std::vector<LineMeasure> measures;
    for (auto& [line, measure] : lines)
        if (measure.globalRequests + measure.sharedRequests > 0)
            measures.push_back(std::move(measure));
    return measures;
}

} // namespace blockscope
