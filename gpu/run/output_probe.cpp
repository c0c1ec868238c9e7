#include "gpu/run/output_probe.h"

#include "gpu/record/recorder.h"

#include <algorithm>

namespace blockscope {
namespace {

/// One launch's accesses to one buffer, by single threads.
struct BufferTraffic {
    std::uint64_t loads = 0;
    std::uint64_t stores = 0;
    std::uint64_t atomics = 0;

    BufferTraffic(const Trace& trace, const Launch& launch, BufferId buffer) {
        const auto add = [&](SiteId site, std::uint64_t count) {
            const EventKind kind = trace.sites[indexOf(site)].kind;
            (kind == EventKind::Store ? stores : kind == EventKind::Atomic ? atomics : loads) += count;
        };
        for (const SiteUse& use : launch.uses())
            add(use.site, use.buffer == buffer ? use.accesses : 0);
        if (!launch.summary)
            for (const Event& event : trace.eventsOf(launch))
                add(event.site, event.touchesMemory() && event.buffer == buffer ? 1 : 0);
    }

    [[nodiscard]] bool writes() const { return stores + atomics > 0; }
};

std::optional<std::uint32_t> lastLaunchThatWrites(const Trace& trace, BufferId buffer) {
    for (auto launch = static_cast<std::uint32_t>(trace.launches.size()); launch-- > 0;)
        if (BufferTraffic(trace, trace.launches[launch], buffer).writes())
            return launch;
    return std::nullopt;
}

/// A tree loads each term and each step once. A sort or a scan loads more, and an update of each cell stores
/// as often as it loads. A program may do it all several times, to time it.
bool isReducedInPlace(const Trace& trace, BufferId buffer, std::uint32_t last) {
    const std::uint64_t cells = trace.buffer(buffer).cellCount();
    std::uint64_t loads = 0;
    std::uint64_t stores = 0;
    for (std::uint32_t launch = last + 1; launch-- > 0 && loads < cells * 3 / 2;) {
        const BufferTraffic traffic(trace, trace.launches[launch], buffer);
        if (traffic.writes() && traffic.loads == 0)
            break;
        loads += traffic.writes() ? traffic.loads : 0;
        stores += traffic.stores + traffic.atomics;
    }
    return loads >= cells && loads <= cells * 5 / 2 && stores < 2 * cells &&
           (2 * stores <= cells || loads >= cells * 3 / 2);
}

} // namespace

OutputRole roleOf(const Trace& trace, BufferId buffer, std::uint64_t cells) {
    const std::optional<std::uint32_t> last = lastLaunchThatWrites(trace, buffer);
    if (!last)
        return {};
    const LaunchConfig& config = trace.launches[*last].config;
    const BufferTraffic traffic(trace, trace.launches[*last], buffer);
    const std::uint64_t blocks = config.grid.count();
    const std::uint64_t threads = config.block.count();
    const bool isOfThreads =
        traffic.atomics == 0 &&
        (cells == blocks * threads || cells == blocks * ((threads + kWarpSize - 1) / kWarpSize));
    // Where there is no other buffer, the threads made their terms up, as those of an integral do.
    std::uint64_t longest = 0;
    for (const Buffer& each : trace.buffers)
        if (&each != &trace.buffer(buffer) && each.space == MemorySpace::Global && !each.internal)
            longest = std::max<std::uint64_t>(longest, each.cellCount());
    const bool mapsCells = longest >= cells && longest < 2 * cells;
    return {.holdsPartials = cells == 1 || (!mapsCells && (cells == blocks || isOfThreads)) ||
                             (longest >= 2 * cells && traffic.stores == blocks),
            .isReducedInPlace = isReducedInPlace(trace, buffer, *last),
            .isReadByWriter = traffic.loads > 0,
            .isOfOneBlock = blocks == 1};
}

LaunchHook changeOfCells(const Trace& trace, BufferId buffer, CellType type, IndexSet cells,
                         CellChange change) {
    return [=, cells = std::move(cells), last = lastLaunchThatWrites(trace, buffer)](std::uint32_t launch,
                                                                                     Recorder& recorder) {
        if (launch != last || !recorder.liveBuffers().contains(buffer))
            return;
        Bytes contents = recorder.read(buffer);
        std::vector<std::span<std::byte>> places;
        cells.forEachRange([&](IndexSet::Range range) {
            for (std::uint64_t cell = range.begin; cell < std::min(range.end, contents.size() / sizeOf(type));
                 ++cell)
                places.push_back(std::span(contents).subspan(cell * sizeOf(type), sizeOf(type)));
        });
        // In every type, bytes of these make a large number, a large negative one, and zero.
        constexpr std::array kExtremes{std::byte{0x5F}, std::byte{0xC9}, std::byte{0}};
        for (std::size_t i = 0; i < places.size(); ++i)
            if (change == CellChange::Replace)
                std::ranges::fill(places[i], kExtremes[i % kExtremes.size()]);
            else if (i > 0)
                std::ranges::swap_ranges(places[i - 1], places[i]);
        recorder.write(buffer, contents);
    };
}

} // namespace blockscope
