// The part of `LaunchSummaries` that follows memory from one operation to the next, and logs what concurrent
// ones share.
#include "gpu/record/launch_summaries.h"

#include "gpu/analysis/footprint.h"
#include "gpu/analysis/sparse_array.h"
#include "gpu/analysis/wording/phrases.h"
#include "gpu/device/address_space.h"
#include "gpu/device/kernel.h"

namespace blockscope {
namespace {

/// In words of a bitmap: what two launches share is logged whole up to the first, and else sampled.
constexpr std::uint64_t kMostSharedWords = 4096;
constexpr std::uint64_t kSharedSampleWords = 8;

} // namespace

std::uint32_t LaunchSummaries::originOf(const std::string& name, const SourcePosition& position) {
    return m_origins.try_emplace({name, position}, m_origins.size()).first->second;
}

void LaunchSummaries::prepareResumption(const MadeLaunch& made) {
    if (!m_pending.empty())
        m_history.backUp(possibleWrites(made.request));
    noteTableWrites(*made.request.kernel, false);
}

void LaunchSummaries::markUnwrittenReads(const Launch& launch,
                                         const std::map<BufferId, Footprint>& footprints,
                                         std::span<Event> events) const {
    if (!launch.place ||
        (launch.place->stream == StreamId{} && !m_hasStreams && (launch.summary || !m_hasSummary)))
        return;
    const BufferBytes unwritten = unwrittenReadsOf(footprints);
    std::map<BufferId, SparseArray<bool>> written;
    for (Event& event : unwritten.empty() ? std::span<Event>() : events) {
        const auto before = event.touchesMemory() ? unwritten.find(event.buffer) : unwritten.end();
        if (before == unwritten.end())
            continue;
        const Site& site = m_run.trace.sites[indexOf(event.site)];
        SparseArray<bool>& own = written[event.buffer];
        std::uint32_t bytes = 0;
        forEachByte(event, site.usedBytes, [&](std::size_t byte) {
            bytes |= !own.at(byte) && before->second.contains(byte) ? 1U << (byte - event.offsetBytes) : 0;
            own[byte] |= event.writes();
        });
        const FollowedLoad followed = launch.followedLoadAt(event.site);
        if (site.needsContents() && !site.isInHeader &&
            (!launch.summary || (event.flags & kMayReadUnwritten) != 0) &&
            ((bytes & (site.computedBytes | followed.computedBytes)) != 0 ||
             (bytes == site.usedBytes && !site.isPartOfCopy && !followed.isHarmless)))
            event.flags |= kReadsUnwritten;
    }
}

void LaunchSummaries::noteLaunch(std::uint32_t number, const std::map<BufferId, Footprint>& footprints,
                                 const StreamClock* clock, bool mayBeUndone) {
    const Launch& launch = m_run.trace.launches[number];
    // A summarized launch that may still be running is replayed from before these writes.
    const std::set<BufferId> backedUp =
        launch.summary || mayBeUndone || m_pending.empty() || m_run.device.isLost()
            ? std::set<BufferId>()
            : possibleWrites(m_run.launches.at(number).request);
    const auto last = static_cast<std::uint32_t>(m_run.trace.launches.size() - 1);
    for (const auto& [buffer, footprint] : footprints)
        if (const IndexSet changed = footprint.changed(); !launch.summary && !changed.isEmpty()) {
            m_history.noteLaunchWrite(last, buffer, changed.extent(), backedUp.contains(buffer));
            m_repeats.noteWrite(buffer);
        }
    noteFootprints(footprints, launch.place ? &*launch.place : nullptr, clock,
                   {number, originOf(launch.kernel, {launch.file, launch.line})});
    for (const UnwrittenCopy& copy : launch.unwritten)
        m_initialized[copy.buffer] = m_initialized[copy.buffer] - setOfRuns(copy.bytes);
}

void LaunchSummaries::noteTransfer(const Transfer& transfer, const StreamClock& clock) {
    noteHostWait(transfer.place.settled);
    if (transfer.writes)
        m_bitFields.forget(transfer.buffer);
    Footprint footprint;
    (transfer.writes ? footprint.written : footprint.read) = rowsOf(transfer);
    noteFootprints({{transfer.buffer, std::move(footprint)}}, &transfer.place, &clock,
                   {std::nullopt, originOf(transfer.call, transfer.position)});
    if (!transfer.unwritten.empty())
        m_initialized[transfer.buffer] = m_initialized[transfer.buffer] - setOfRuns(transfer.unwritten);
}

BufferBytes LaunchSummaries::unwrittenReadsOf(const std::map<BufferId, Footprint>& footprints) const {
    BufferBytes unwritten;
    for (const auto& [buffer, footprint] : footprints) {
        if (m_run.trace.buffer(buffer).initialized)
            continue;
        const auto known = m_initialized.find(buffer);
        if (IndexSet bytes = (footprint.read | footprint.atomic) -
                             (known == m_initialized.end() ? IndexSet() : known->second);
            !bytes.isEmpty())
            unwritten[buffer] = std::move(bytes);
    }
    return unwritten;
}

IndexSet LaunchSummaries::unwrittenBytesOf(const Transfer& transfer) const {
    if (m_run.trace.buffer(transfer.buffer).initialized)
        return {};
    const auto known = m_initialized.find(transfer.buffer);
    return known == m_initialized.end() ? rowsOf(transfer) : rowsOf(transfer) - known->second;
}

void LaunchSummaries::noteHostWrite(BufferId buffer, IndexSet::Range bytes) {
    m_repeats.noteWrite(buffer);
    m_history.noteHostWrite(static_cast<std::uint32_t>(m_run.trace.launches.size()), buffer, bytes,
                            !m_pending.empty());
    const auto summary = m_buffers.find(buffer);
    if (summary == m_buffers.end() || summary->second.writers.empty() || bytes.begin >= bytes.end)
        return;
    std::uint32_t* const writers = summary->second.writers.data();
    std::fill(writers + bytes.begin / BufferSummary::kBytesPerWriter,
              writers + (bytes.end - 1) / BufferSummary::kBytesPerWriter + 1, BufferSummary::kNoWriter);
}

void LaunchSummaries::noteHostWait(std::uint32_t settled) {
    if (settled <= m_settled)
        return;
    m_settled = settled;
    m_concurrent.forgetBefore(settled);
    while (!m_pending.empty() && m_run.trace.launches[m_pending.front()].place.value().number < settled)
        m_pending.pop_front();
    m_history.forgetBefore(m_pending.empty() ? static_cast<std::uint32_t>(m_run.trace.launches.size())
                                             : m_pending.front());
}

void LaunchSummaries::forget(BufferId buffer) {
    m_history.forget(buffer);
    m_repeats.noteWrite(buffer);
    m_concurrent.forget(buffer);
    m_initialized.erase(buffer);
}

void LaunchSummaries::noteFootprints(const std::map<BufferId, Footprint>& footprints,
                                     const StreamPlace* place, const StreamClock* clock,
                                     const ConcurrentFootprints::Operation& operation) {
    for (const auto& [buffer, footprint] : footprints)
        if (!m_run.trace.buffer(buffer).initialized)
            m_initialized[buffer] |= footprint.changed();
    if (place == nullptr || clock == nullptr)
        return;
    if (m_hasStreams = m_hasStreams || place->stream != StreamId{}; m_hasStreams && m_hasSummary) {
        std::uint64_t liveBytes = 0;
        for (const AddressSpace::Allocation& allocation : m_run.device.addressSpace().allocations())
            liveBytes += allocation.sizeBytes;
        m_history.setExtraRoom(liveBytes);
    }
    const bool isWorthIt = isWorthJudgingAgain();
    std::map<std::uint32_t, BufferBytes> toLog;
    for (const auto& [buffer, footprint] : footprints) {
        if (m_run.trace.buffer(buffer).internal)
            continue;
        for (const auto& [earlier, bytes] : m_hasSummary
                                                ? m_concurrent.overlapsOf(buffer, footprint, *place, *clock)
                                                : std::vector<ConcurrentFootprints::Overlap>()) {
            const bool isNew = m_loggedPairs.emplace(earlier.origin, operation.origin, buffer).second;
            const bool isSmall = bytes.sample(kMostSharedWords) == bytes;
            for (const std::optional<std::uint32_t>& number : {earlier.launch, operation.launch}) {
                if (!number || !m_run.trace.launches[*number].summary)
                    continue;
                const bool isLogged =
                    isNew || (isWorthIt && m_history.reachesBack(earlier.launch.value_or(*number)));
                if (isLogged)
                    toLog[*number][buffer] |= isSmall ? bytes : bytes.sample(kSharedSampleWords);
                m_shared[*number].logsEveryCase &= isLogged && isSmall;
            }
        }
        m_concurrent.add(buffer, footprint, *place, *clock, operation);
    }
    for (const auto& [number, bytes] : toLog)
        logSharedBytes(number, bytes);
}

void LaunchSummaries::logSharedBytes(std::uint32_t number, const BufferBytes& bytes) {
    const Launch& original = m_run.trace.launches[number];
    const MadeLaunch& made = m_run.launches.at(number);
    const Kernel& kernel = *made.request.kernel;
    Shared& shared = m_shared[number];
    LogFilter filter{shared.bytes, IndexSet(0, original.config.grid.count())};
    add(filter.watched, bytes);
    if (filter.watched == shared.bytes)
        return;
    filter.logsSynchronization =
        kernel.observesWrites() || std::ranges::any_of(kernel.sites(), &Site::releases);
    const auto isLive = [this](const SiteUse& use) {
        return use.buffer == kNoBuffer || m_run.trace.buffer(use.buffer).space == MemorySpace::Shared ||
               m_run.addresses.contains(use.buffer);
    };
    const bool canReplay = m_history.reachesBack(number) &&
                           std::ranges::all_of(original.summary.value().uses, isLive) &&
                           std::ranges::all_of(buffersOf(made.request.shadow.written),
                                               [this](BufferId id) { return m_run.addresses.contains(id); });
    LaunchResult result =
        canReplay ? replay(number, made, original, filter, m_run.options.replayEvents) : LaunchResult();
    std::set<BufferId> seen;
    std::uint64_t watched = 0;
    std::vector<Event> events;
    for (Event event : result.events) {
        const bool isGlobal =
            event.touchesMemory() && m_run.trace.buffer(event.buffer).space == MemorySpace::Global;
        const bool isWatched = isGlobal && filter.watched.contains(event.buffer);
        if ((!isGlobal && event.kind != EventKind::Fence) ||
            (isWatched && !seen.insert(event.buffer).second && ++watched > m_run.options.suspectEvents))
            continue;
        event.flags |= kBetweenLaunches;
        events.push_back(event);
    }
    shared.logsEveryCase &= result.end != LaunchEnd::LogFull && watched <= m_run.options.suspectEvents;
    for (const auto& [buffer, some] : bytes)
        if (!seen.contains(buffer)) {
            shared.undecided =
                kernelPhrase(original) +
                " uses bytes that a concurrent launch or copy uses too, which may be a race, but " +
                (canReplay ? "its replay did not show the accesses. Run it again."
                           : "its inputs were no longer kept for a replay. Make the problem smaller, or wait "
                             "for the device more often.");
            return;
        }
    m_keptEvents += events.size() - std::min(events.size(), shared.events.size());
    shared.bytes = std::move(filter.watched);
    shared.events = std::move(events);
}

std::optional<Trace> LaunchSummaries::replayAccesses(std::uint32_t number, std::uint64_t mostEvents) {
    Launch launch = m_run.trace.launches[number];
    LogFilter filter{{}, IndexSet(0, launch.config.grid.count())};
    std::uint64_t accesses = 0;
    for (const SiteUse& use : launch.uses())
        if (m_run.addresses.contains(use.buffer)) {
            filter.watched[use.buffer] = IndexSet(0, m_run.trace.buffer(use.buffer).sizeBytes());
            accesses += use.accesses;
        }
    if (accesses > mostEvents || !m_history.reachesBack(number))
        return std::nullopt;
    LaunchResult result = replay(number, m_run.launches.at(number), launch, filter, mostEvents);
    if (result.end != LaunchEnd::Finished)
        return std::nullopt;
    Trace alone;
    alone.run = m_run.trace.run;
    alone.sources = m_run.trace.sources;
    alone.sites = m_run.trace.sites;
    alone.buffers = m_run.trace.buffers;
    alone.events = std::move(result.events);
    launch.firstEvent = 0;
    launch.eventCount = static_cast<std::uint32_t>(alone.events.size());
    alone.launches.push_back(std::move(launch));
    return alone;
}

void LaunchSummaries::finish(Trace& trace) {
    for (auto& [buffer, summary] : m_buffers)
        trace.buffers[indexOf(buffer)].summary = std::move(summary);
    if (m_shared.empty())
        return;
    std::vector<Event> events;
    for (std::uint32_t number = 0; number < trace.launches.size(); ++number) {
        Launch& launch = trace.launches[number];
        const std::span<const Event> own = trace.eventsOf(launch);
        launch.firstEvent = static_cast<EventIndex>(events.size());
        if (const auto shared = m_shared.find(number); shared != m_shared.end()) {
            events.insert(events.end(), shared->second.events.begin(), shared->second.events.end());
            LaunchSummary& summary = launch.summary.value();
            summary.logsEveryCase &= shared->second.logsEveryCase;
            summary.undecided = summary.undecided.empty() ? shared->second.undecided : summary.undecided;
        }
        events.insert(events.end(), own.begin(), own.end());
        launch.eventCount = static_cast<std::uint32_t>(events.size() - launch.firstEvent);
    }
    trace.events = std::move(events);
}

} // namespace blockscope
