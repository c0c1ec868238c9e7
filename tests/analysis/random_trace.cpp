#include "tests/analysis/random_trace.h"

#include "gpu/support/random.h"

#include <algorithm>
#include <deque>
#include <list>
#include <set>
#include <utility>

namespace blockscope::proof {
namespace {

constexpr std::uint32_t kBufferBytes = 32;
/// The last buffer starts this far past a 16-byte boundary, as a `__shared__` array may.
constexpr std::uint32_t kSkewBytes = 4;

std::vector<Buffer> someBuffers() {
    const auto buffer = [](const char* name, MemorySpace space, CellType type, bool initialized) {
        const Bytes contents(space == MemorySpace::Global ? kBufferBytes : 0);
        return Buffer{name,        space,          type,     {kBufferBytes / sizeOf(type)},
                      initialized, name[0] == '$', contents, contents};
    };
    return {buffer("filled", MemorySpace::Global, CellType::Int32, true),
            buffer("fresh", MemorySpace::Global, CellType::Int64, false),
            buffer("$internal", MemorySpace::Global, CellType::Int32, true),
            buffer("tile", MemorySpace::Shared, CellType::Int32, false),
            buffer("skewed", MemorySpace::Shared, CellType::UInt8, false)};
}

Site randomAccessSite(Random& random) {
    const auto kind = static_cast<EventKind>(random.below(3));
    Site site{.kind = kind, .scope = static_cast<Scope>(random.below(3))};
    const bool isPlain = kind != EventKind::Atomic && random.below(2) == 0;
    const std::array<std::array<Ordering, 4>, 3> strongOrderings{
        {{Ordering::Volatile, Ordering::Relaxed, Ordering::Acquire, Ordering::Acquire},
         {Ordering::Volatile, Ordering::Relaxed, Ordering::Release, Ordering::Release},
         {Ordering::Relaxed, Ordering::Acquire, Ordering::Release, Ordering::AcquireRelease}}};
    site.ordering = isPlain ? Ordering::Weak : strongOrderings[indexOf(kind)][random.below(4)];
    site.scope = site.isAtomic() ? site.scope : Scope::System;
    const bool hasOddSize = random.below(isPlain ? 2 : 6) == 0;
    site.sizeBytes = hasOddSize ? 1U << random.below(kind == EventKind::Atomic ? 4 : 5) : 4;
    site.usedBytes = (1U << site.sizeBytes) - 1;
    if (kind == EventKind::Load && site.sizeBytes >= 8)
        site.usedBytes &= std::array{0xffff, 0x000f, 0xf0f0, 0x0ff0}[random.below(4)];
    site.resultIsUsed = random.below(4) != 0;
    site.instruction = kind == EventKind::Atomic && random.below(3) == 0 ? "atom.exch" : "";
    return site;
}

/// Site 0 serves the events that are neither accesses nor fences.
std::vector<Site> randomSites(Random& random, std::uint32_t count) {
    std::vector<Site> sites{{.kind = EventKind::Barrier}};
    for (std::uint32_t line = 1; sites.size() <= count; line += random.below(4) == 0 ? 0 : 1) {
        Site fence{.kind = EventKind::Fence, .scope = static_cast<Scope>(random.below(3))};
        fence.ordering = std::min(static_cast<Ordering>(3 + random.below(6)), Ordering::AcquireRelease);
        sites.push_back(random.below(5) == 0 ? fence : randomAccessSite(random));
        sites.back().position = {"random.cu", line};
    }
    return sites;
}

/// Plays one launch out, a step of a random thread at a time. Each barrier phase is put on its members'
/// agendas when it is planned, so all meet them in one order and none can deadlock.
class LaunchPlayer {
public:
    LaunchPlayer(RandomTrace& out, Random& random, TraceShape shape)
        : m_out(out), m_random(random), m_shape(shape), m_launch(out.trace.launches.back()),
          m_number(static_cast<std::uint32_t>(out.trace.launches.size() - 1)),
          m_threads(m_launch.config.grid.x * m_launch.threadsPerBlock()) {}

    void play() {
        std::vector<std::uint32_t> live;
        for (std::uint32_t thread = 0; thread < m_threads.size(); ++thread)
            if (m_shape.isCrowded || laneOf(thread) < 2)
                live.push_back(thread);
            else
                end(thread);
        const std::size_t steps = m_shape.isCrowded ? 1200 : 20 + m_random.below(200);
        for (std::size_t turn = 0; !live.empty(); ++turn) {
            if (turn < steps && m_random.below(m_shape.isCrowded ? 300 : 14) == 0)
                plan(m_random.below(m_launch.config.grid.x));
            const std::uint32_t thread = live[m_random.below(live.size())];
            for (std::uint32_t burst = 1 + m_random.below(3); burst > 0 && isRunning(thread); --burst)
                step(thread, turn >= steps);
            std::erase_if(live, [&](std::uint32_t other) { return m_threads[other].end != kNoEvent; });
        }
        for (const BarrierPhase& barrier : m_phases)
            m_out.phases.push_back(truthOf(barrier));
    }

private:
    struct BarrierPhase {
        Event arrival;
        std::vector<std::uint32_t> members;
        std::set<std::uint32_t> warpsThatDoNotWait;
        std::map<std::uint32_t, EventIndex> arrivals;
        /// The use of the same barrier that has to be complete first.
        const BarrierPhase* previous = nullptr;
    };
    struct Thread {
        std::deque<BarrierPhase*> agenda;
        const BarrierPhase* waitsIn = nullptr;
        std::optional<Event> unlogged;
        EventIndex end = kNoEvent;
    };

    [[nodiscard]] std::uint32_t laneOf(std::uint32_t thread) const {
        return thread % m_launch.threadsPerBlock() % kWarpSize;
    }
    [[nodiscard]] std::uint32_t firstOfWarp(std::uint32_t thread) const { return thread - laneOf(thread); }

    [[nodiscard]] bool hasGathered(const BarrierPhase& barrier,
                                   std::optional<std::uint32_t> warp = {}) const {
        return std::ranges::all_of(barrier.members, [&](std::uint32_t member) {
            return (warp && firstOfWarp(member) != warp) || m_threads[member].end != kNoEvent ||
                   barrier.arrivals.contains(member);
        });
    }

    [[nodiscard]] bool isRunning(std::uint32_t thread) const {
        const BarrierPhase* barrier = m_threads[thread].waitsIn;
        if (barrier == nullptr)
            return m_threads[thread].end == kNoEvent;
        const bool waits = !barrier->warpsThatDoNotWait.contains(firstOfWarp(thread));
        return waits ? hasGathered(*barrier) : hasGathered(*barrier, firstOfWarp(thread));
    }

    void plan(std::uint32_t block) {
        const std::uint32_t size = m_launch.threadsPerBlock();
        const std::uint32_t choice = m_random.below(3);
        const bool isCounted = choice == 1;
        BarrierPhase barrier{.arrival = {.kind = choice == 2 ? EventKind::WarpSync : EventKind::Barrier}};
        barrier.arrival.value =
            choice == 2 ? m_random.below(8) * 0x24924925U : choice * (1 + m_random.below(2));
        const std::uint32_t syncedWarp = firstOfWarp(block * size + m_random.below(size));
        for (std::uint32_t warp = block * size; warp < (block + 1) * size; warp += kWarpSize) {
            if ((choice == 2 && warp != syncedWarp) ||
                (isCounted && (m_threads[warp].end != kNoEvent || m_random.below(4) == 0)))
                continue;
            barrier.arrival.value2 += isCounted ? kWarpSize : 0;
            if (isCounted && m_random.below(3) == 0)
                barrier.warpsThatDoNotWait.insert(warp);
            for (std::uint32_t lane = 0; lane < std::min(kWarpSize, (block + 1) * size - warp); ++lane)
                if (choice != 2 || (barrier.arrival.value >> lane & 1) != 0)
                    barrier.members.push_back(warp + lane);
        }
        if (barrier.members.empty())
            return;
        BarrierPhase& planned = m_phases.emplace_back(std::move(barrier));
        if (isCounted)
            planned.previous = std::exchange(m_lastUses[{block, planned.arrival.value}], &planned);
        for (const std::uint32_t member : planned.members)
            m_threads[member].agenda.push_back(&planned);
    }

    void step(std::uint32_t thread, bool isWindingDown) {
        Thread& state = m_threads[thread];
        state.waitsIn = nullptr;
        // Lane 0 stays for what is planned: a barrier with a count never gets a warp that has gone.
        const bool mayEnd = state.agenda.empty() || laneOf(thread) != 0;
        if (mayEnd && m_random.below(isWindingDown && state.agenda.empty() ? 2 : 80) == 0)
            return end(thread);
        if (!state.agenda.empty() && (isWindingDown || m_random.below(2) == 0))
            return arrive(thread, *state.agenda.front());
        const auto site = static_cast<SiteId>(1 + m_random.below(m_out.trace.sites.size() - 1));
        if (m_out.trace.sites[indexOf(site)].kind == EventKind::Fence)
            log(thread, {.site = site, .kind = EventKind::Fence});
        else
            access(thread, site);
    }

    void end(std::uint32_t thread) { m_threads[thread].end = log(thread, {.kind = EventKind::ThreadEnd}); }

    void arrive(std::uint32_t thread, BarrierPhase& barrier) {
        if (barrier.previous != nullptr && !hasGathered(*barrier.previous))
            return;
        Event arrival = barrier.arrival;
        if (barrier.warpsThatDoNotWait.contains(firstOfWarp(thread)))
            arrival.kind = EventKind::BarrierArrive;
        barrier.arrivals[thread] = log(thread, arrival);
        m_threads[thread].agenda.pop_front();
        m_threads[thread].waitsIn = &barrier;
    }

    /// Most atomic and volatile accesses go to a few flags, so that they form release sequences.
    Event placeAccess(SiteId id) {
        const Site& site = m_out.trace.sites[indexOf(id)];
        const bool isOnFlag = site.ordering != Ordering::Weak && m_random.below(6) != 0;
        const std::uint32_t buffer =
            isOnFlag || m_shape.isCrowded ? std::array{0U, 0U, 2U, 3U}[m_random.below(4)] : m_random.below(5);
        const std::uint32_t skew = buffer == 4 ? kSkewBytes : 0;
        const std::uint32_t first = (skew + site.sizeBytes - 1) / site.sizeBytes;
        const std::uint32_t places = (kBufferBytes + skew) / site.sizeBytes - first;
        const std::uint32_t place = isOnFlag || m_shape.isCrowded ? 0 : m_random.below(places);
        return {.offsetBytes = static_cast<std::int32_t>((first + place) * site.sizeBytes - skew),
                .site = id,
                .buffer = static_cast<BufferId>(buffer),
                .kind = site.kind,
                .flags = kStartsRequest};
    }

    void access(std::uint32_t thread, SiteId id) {
        Event event = placeAccess(id);
        event.thread = ThreadId{thread};
        const Site& site = m_out.trace.siteOf(event);
        const Buffer& buffer = m_out.trace.buffer(event.buffer);
        const BufferCopy copy = buffer.space == MemorySpace::Global
                                    ? BufferCopy{event.buffer}
                                    : BufferCopy{event.buffer, m_number, m_launch.blockOf(event.thread)};
        std::byte* bytes =
            m_out.memory.try_emplace(copy, kBufferBytes).first->second.data() + event.offsetBytes;
        std::array<std::uint64_t, 2> old{};
        std::array<std::uint64_t, 2> fresh{};
        std::memcpy(old.data(), bytes, site.sizeBytes);
        // Few values, so that many writes are of one value.
        std::memset(fresh.data(), m_random.below(m_shape.isCrowded ? 200 : 2) == 0 ? 2 : 1, site.sizeBytes);
        fresh[0] += m_random.below(event.kind == EventKind::Atomic || !m_shape.isCrowded ? 4 : 1) / 3;
        event.value = event.kind == EventKind::Store ? fresh[0] : old[0];
        event.value2 = event.kind == EventKind::Store ? fresh[1] : event.writes() ? fresh[0] : old[1];
        if (event.kind == EventKind::Store || (event.writes() && fresh != old)) {
            std::memcpy(bytes, fresh.data(), site.sizeBytes);
            for (std::size_t byte = 0; byte < site.sizeBytes; ++byte)
                m_out.lastWriters[copy][(event.offsetBytes + byte) / sizeOf(buffer.type)] = {m_number,
                                                                                             event.thread};
        }
        if (m_shape.backend == Backend::Gpu && site.ordering == Ordering::Weak) {
            catchUp(thread);
            m_threads[thread].unlogged = event;
        } else {
            log(thread, event);
        }
    }

    void catchUp(std::uint32_t thread) {
        if (const auto late = std::exchange(m_threads[thread].unlogged, std::nullopt))
            m_out.trace.events.push_back(*late);
    }

    EventIndex log(std::uint32_t thread, Event event) {
        catchUp(thread);
        event.thread = ThreadId{thread};
        m_out.trace.events.push_back(event);
        return static_cast<EventIndex>(m_out.trace.events.size() - 1);
    }

    [[nodiscard]] TrueBarrierPhase truthOf(const BarrierPhase& barrier) const {
        TrueBarrierPhase truth;
        for (const std::uint32_t member : barrier.members) {
            const auto arrival = barrier.arrivals.find(member);
            truth.sources.push_back(arrival != barrier.arrivals.end() ? arrival->second
                                                                      : m_threads[member].end);
            if (arrival != barrier.arrivals.end() &&
                !barrier.warpsThatDoNotWait.contains(firstOfWarp(member)))
                truth.waiters.push_back(arrival->second);
        }
        return truth;
    }

    RandomTrace& m_out;
    Random& m_random;
    TraceShape m_shape;
    const Launch& m_launch;
    std::uint32_t m_number;
    std::vector<Thread> m_threads;
    std::list<BarrierPhase> m_phases;
    /// By block and barrier.
    std::map<std::pair<std::uint32_t, std::uint64_t>, const BarrierPhase*> m_lastUses;
};

} // namespace

RandomTrace randomTrace(std::uint64_t seed, TraceShape shape) {
    Random random(seed);
    RandomTrace out;
    Trace& trace = out.trace;
    trace.run = {.backend = shape.backend, .smCount = 1};
    trace.buffers = someBuffers();
    trace.sites = randomSites(random, shape.isCrowded ? 2 + random.below(3) : 3 + random.below(30));
    for (std::uint32_t launches = shape.isCrowded ? 1 : 1 + random.below(2); launches > 0; --launches) {
        const std::uint32_t threads = shape.isCrowded ? 160 : std::array{2U, 34U, 66U}[random.below(3)];
        const auto firstEvent = static_cast<EventIndex>(trace.events.size());
        trace.launches.push_back(
            {.kernel = "random",
             .config = {.grid = {1 + random.below(shape.isCrowded ? 2 : 3)}, .block = {threads}},
             .firstEvent = firstEvent});
        LaunchPlayer(out, random, shape).play();
        trace.launches.back().eventCount = static_cast<std::uint32_t>(trace.events.size()) - firstEvent;
    }
    for (const auto& [copy, contents] : out.memory)
        if (trace.buffer(copy.buffer).space == MemorySpace::Global)
            trace.buffers[indexOf(copy.buffer)].after = contents;
    return out;
}

} // namespace blockscope::proof
