#include "gpu/analysis/cost/measures.h"

#include "gpu/analysis/explain/detail.h"
#include "gpu/support/error.h"
#include "gpu/trace/event_storage.h"

#include <algorithm>
#include <utility>

namespace blockscope {
namespace {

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

using Places = std::array<std::uint64_t, kWarpSize>;

Places placesOf(const WarpRequest& request) {
    Places places;
    for (std::uint32_t i = 0; i < request.accessCount; ++i)
        places[i] = std::uint64_t{indexOf(request.accessSlots[i]->buffer)} << 48 |
                    request.accessSlots[i]->offsetBytes;
    return places;
}

/// Which lanes they are matters only to an access that is wider than a bank.
std::uint32_t lanesOf(const Trace& trace, const WarpRequest& request) {
    if (trace.siteOf(request.front()).sizeBytes <= kBankBytes)
        return ~0U;
    std::uint32_t lanes = 0;
    for (const Event* access : request.accesses())
        lanes |= 1U << trace.launches[request.launch].indexInBlock(access->thread) % kWarpSize;
    return lanes;
}

RequestCost costOfPiece(const Trace& trace, const WarpRequest& request, BankTurns* turns) {
    const std::uint32_t sizeBytes = trace.siteOf(request.front()).sizeBytes;
    const Places places = placesOf(request);
    return request.space == MemorySpace::Global
               ? costInSectors({places.data(), request.accessCount}, sizeBytes)
               : costInBanks({places.data(), request.accessCount}, lanesOf(trace, request), sizeBytes, turns);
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
                if (part.accessCount > 0 && !isSparse(part.front()))
                    visit(part);
        }
    }
}

void forEachLoggedRequest(const Trace& trace, std::size_t begin, std::size_t end,
                          const std::function<void(const WarpRequest&)>& visit) {
    const EventIndex first = nextMarkedStart(trace, begin);
    const EventIndex last = nextMarkedStart(trace, end);
    RequestParts parts;
    for (std::uint32_t number = 0; number < trace.launches.size(); ++number) {
        const Launch& launch = trace.launches[number];
        for (EventIndex next = std::max(first, launch.firstEvent);
             !launch.summary && next < std::min(last, launch.firstEvent + launch.eventCount);) {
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
    return part.accessCount > 0 && !isSparse(own) ? std::optional(part) : std::nullopt;
}

std::uint32_t piecesOfInstruction(const Site& site) {
    const bool isAtomic = site.kind == EventKind::Atomic;
    if (!isAtomic && site.sizeBytes != kSectorBytes / 2)
        return 1;
    const auto has = [&site](const char* word) { return site.instruction.find(word) != std::string::npos; };
    if (isAtomic)
        return has(".v8") ? 8 : has(".v4") ? 4 : has(".v2") ? 2 : 1;
    return has(".v8") || (has(".v4") && site.instruction.ends_with("64")) ? 2 : 1;
}

RequestCost costOf(const Trace& trace, const WarpRequest& request, BankTurns* turns) {
    RequestCost cost = costOfPiece(trace, request, turns);
    cost.ideal = std::min(cost.taken, cost.ideal * piecesOfInstruction(trace.siteOf(request.front())));
    return cost;
}

SiteUse useOf(const Trace& trace, const WarpRequest& request) {
    const Event& first = request.front();
    RequestCost cost = costOfPiece(trace, request, nullptr);
    if (first.kind == EventKind::Atomic)
        cost.taken = takenByAtomic({placesOf(request).data(), request.accessCount}, lanesOf(trace, request),
                                   trace.siteOf(first).sizeBytes, request.space == MemorySpace::Shared);
    const std::uint32_t requests = (first.flags & kResumesRequest) == 0 ? 1 : 0;
    return {first.site, first.buffer, request.accessCount, requests, cost.taken, cost.ideal};
}

} // namespace blockscope
