#include "gpu/record/launch_summaries.h"

#include "gpu/analysis/checks/toolkit_calls.h"
#include "gpu/analysis/footprint.h"
#include "gpu/analysis/wording/phrases.h"
#include "gpu/device/address_space.h"
#include "gpu/device/kernel.h"
#include "gpu/platform/this_process.h"
#include "gpu/ptx/passes/device_heap.h"
#include "gpu/record/kernel_copies.h"
#include "gpu/support/parallel.h"
#include "gpu/support/phase_timer.h"

namespace blockscope {
namespace {

/// Until replays have made so many accesses again, or left `LaunchOptions::suspectEvents`, even a suspect of
/// a kind that has a finding is judged, so that the finding counts all of its cases.
constexpr std::uint64_t kAccessesWorthReplaying = 20'000'000;
/// What a replay costs beside its accesses.
constexpr std::uint64_t kAccessesPerReplay = 20'000;
/// A replay at the time limit still has this long to prove what the start of its launch shows.
constexpr std::chrono::duration<double> kLeastReplayTime{1};
/// Unwritten bytes are followed through the copies of launches with so many events in all.
constexpr std::uint64_t kMostFollowedEvents = 4'000'000;
constexpr std::uint64_t kMostTroubleEvents = 3'000'000;
constexpr std::uint64_t kMostBlockLives = 4'000'000;
constexpr std::uint32_t kSampledLaunchesPerKernel = 4;
/// After so many tries a launch gets a shadow for every buffer.
constexpr int kMostGuesses = 4;
/// In words of a bitmap: what two launches share is logged whole up to the first, and else sampled.
constexpr std::uint64_t kMostSharedWords = 4096;
constexpr std::uint64_t kSharedSampleWords = 8;

std::set<BufferId> keysOf(const std::map<BufferId, std::uint32_t>& written) {
    std::set<BufferId> buffers;
    for (const auto& [buffer, sizeBytes] : written)
        buffers.insert(buffer);
    return buffers;
}

void expectWrite(std::map<BufferId, std::uint32_t>& written, BufferId buffer, std::uint32_t sizeBytes) {
    std::uint32_t& narrowest = written.try_emplace(buffer, sizeBytes).first->second;
    narrowest = std::min(narrowest, sizeBytes);
}

/// The analysis would dismiss them, and to judge them takes far longer than the launch.
void dismissLibraryConflicts(const Trace& trace, const Launch& launch, ShadowResult& shadow) {
    if (shadow.conflicts.empty())
        return;
    ToolkitCalls toolkit(trace, launch);
    std::erase_if(shadow.conflicts, [&](const auto& each) { return toolkit.isLibraryScratch(each.first); });
    std::erase_if(shadow.examples,
                  [&](const shadow::Conflict& each) { return toolkit.isLibraryScratch(each.buffer()); });
    if (shadow.conflicts.empty())
        shadow.conflictCount = 0;
}

/// The shadow words take an asynchronous copy for done at once, so only the exact checker can judge its
/// cells. Of blocks that use shared memory alike, one stands for all.
void suspectAsyncCopies(const Trace& trace, const Launch& launch, ShadowResult& shadow) {
    for (const SiteUse& use : launch.uses()) {
        if (trace.sites[indexOf(use.site)].async != AsyncRole::Copy || use.buffer == kNoBuffer)
            continue;
        const Buffer& buffer = trace.buffer(use.buffer);
        if (buffer.space == MemorySpace::Shared) {
            shadow.conflicts[use.buffer] = IndexSet(0, buffer.sizeBytes());
        } else if (const auto used = shadow.footprints.find(use.buffer); used != shadow.footprints.end()) {
            if (const IndexSet both = used->second.read & used->second.changed(); !both.isEmpty())
                shadow.conflicts[use.buffer] |= both;
        }
        shadow.hasPartialBarriers = true;
    }
    if (shadow.signatures.empty())
        return;
    std::set<std::uint64_t> seen;
    shadow.conflictBlocks = {};
    for (std::uint64_t block = 0; block < shadow.signatures.size(); ++block)
        if (seen.insert(shadow.signatures[block]).second)
            shadow.conflictBlocks.append(IndexSet::Range{block, block + 1});
}

/// Enough for all that a summarized launch logs unasked.
std::uint64_t troubleCapacityOf(const MadeLaunch& made, const Launch& launch) {
    const std::uint64_t resident = std::min<std::uint64_t>(launch.residentBlocks, launch.config.grid.count());
    const std::uint64_t perUse = 2 * shadow::kMostTroubleLogged +
                                 shadow::kSamplesPerSite * shadow::kSampledSide * shadow::kSampledSide;
    return 2 * resident * launch.threadsPerBlock() +
           std::min(kMostTroubleEvents,
                    made.request.kernel->sites().size() * made.request.shadow.buffersPerSite * perUse);
}

} // namespace

std::map<BufferId, Footprint> footprintsOf(const Trace& trace, std::span<const Event> events) {
    static constexpr std::array kParts{&Footprint::read, &Footprint::written, &Footprint::atomic};
    using Ranges = std::array<std::vector<IndexSet::Range>, kParts.size()>;
    const auto readPiece = [&](std::size_t begin, std::size_t end) {
        std::map<BufferId, Ranges> ranges;
        auto last = ranges.end();
        for (const Event& event : events.subspan(begin, end - begin)) {
            if (!event.touchesMemory() || trace.buffer(event.buffer).space != MemorySpace::Global)
                continue;
            if (last == ranges.end() || last->first != event.buffer)
                last = ranges.try_emplace(event.buffer).first;
            const Site& site = trace.siteOf(event);
            std::vector<IndexSet::Range>& part =
                last->second[!event.writes()                                 ? 0
                             : site.isAtomic() && site.scope != Scope::Block ? 2
                                                                             : 1];
            for (std::uint32_t bytes = site.usedBytes; bytes != 0; bytes &= bytes + (bytes & -bytes)) {
                const std::uint64_t first = event.offsetBytes + std::countr_zero(bytes);
                const std::uint64_t after = first + std::countr_one(bytes >> std::countr_zero(bytes));
                if (!part.empty() && part.back().begin <= first && first <= part.back().end)
                    part.back().end = std::max(part.back().end, after);
                else
                    part.push_back({first, after});
            }
        }
        std::map<BufferId, Footprint> footprints;
        for (auto& [buffer, parts] : ranges)
            for (std::size_t part = 0; part < kParts.size(); ++part)
                footprints[buffer].*kParts[part] = IndexSet::of(std::move(parts[part]));
        return footprints;
    };
    std::map<BufferId, Footprint> all;
    for (const std::map<BufferId, Footprint>& piece : inPieces(events.size(), readPiece))
        for (const auto& [buffer, footprint] : piece)
            for (const auto part : kParts)
                all[buffer].*part |= footprint.*part;
    return all;
}

Renumbering LaunchSummaries::numbersOf(const MadeLaunch& made) const {
    return {made.firstSite, made.firstTime, m_run.allocations, made.shared};
}

std::map<BufferId, std::uint32_t> LaunchSummaries::expectedWrites(const LaunchRequest& request) const {
    std::map<BufferId, std::uint32_t> written;
    if (const auto learnt = m_learnt.find(request.kernel.get()); learnt != m_learnt.end())
        written = learnt->second.writes;
    for (const auto& [source, sizeBytes] : request.kernel->writeTargets().sources) {
        const bool isConstant = source.parameter == PointerSource::kConstant;
        if (!isConstant && source.number + sizeof source.number > request.arguments[source.parameter].size())
            continue;
        const std::uint64_t address =
            isConstant ? source.number
                       : readAs<std::uint64_t>(request.arguments[source.parameter], source.number);
        if (const auto place = m_run.device.addressSpace().locate(address))
            expectWrite(written, m_run.allocations.at(place->allocation), sizeBytes);
    }
    for (const BufferId table : tablesWrittenBy(*request.kernel))
        expectWrite(written, table, kAccessReachBytes + 1);
    std::erase_if(written, [this](const auto& each) { return !m_run.addresses.contains(each.first); });
    return written;
}

std::set<BufferId> LaunchSummaries::tablesWrittenBy(const Kernel& kernel) const {
    std::set<BufferId> tables;
    for (const auto& [address, table] : kernel.flat().tables)
        if (const auto place = m_run.device.addressSpace().locate(address);
            place && kernel.writesTables() &&
            (table.name == ptx::kHeapCursor || table.name == ptx::kHeapRecords))
            tables.insert(m_run.allocations.at(place->allocation));
    return tables;
}

void LaunchSummaries::noteTableWrites(const Kernel& kernel, bool mayBeReplayed) {
    for (const BufferId table : tablesWrittenBy(kernel))
        m_history.noteLaunchWrite(static_cast<std::uint32_t>(m_run.trace.launches.size()), table,
                                  {0, m_run.trace.buffer(table).sizeBytes()}, mayBeReplayed);
}

LaunchResult LaunchSummaries::launch(const MadeLaunch& made, LaunchRequest request) {
    const Renumbering numbers = numbersOf(made);
    request.shadow = numbers.forLaunch(std::move(request.shadow));
    LaunchResult result = m_run.device.launch(request, m_run.stop);
    m_run.elapsed += result.elapsed;
    numbers.apply(result);
    return result;
}

std::set<BufferId> LaunchSummaries::possibleWrites(const LaunchRequest& request) const {
    std::set<BufferId> written = keysOf(expectedWrites(request));
    if (request.kernel->writeTargets().mayWriteAnywhere)
        for (const auto& [buffer, address] : m_run.addresses)
            written.insert(buffer);
    return written;
}

std::optional<LaunchResult> LaunchSummaries::tryLogged(const MadeLaunch& made, bool overlaps) {
    LaunchRequest request = made.request;
    if (overlaps)
        request.options.maxEvents = std::max(request.options.maxEvents, m_run.options.replayEvents);
    const std::optional<BlockRange>& chosen = m_run.trace.run.loggedBlocks;
    const std::uint64_t blocks = request.config.grid.count();
    // Each thread logs its start and its end.
    if ((m_hasSummary && !overlaps) || (chosen && (chosen->first > 0 || chosen->last < blocks - 1)) ||
        2 * blocks * request.config.block.count() > request.options.maxEvents)
        return std::nullopt;
    m_history.backUp(possibleWrites(request));
    LaunchResult result = launch(made, std::move(request));
    if (result.end != LaunchEnd::LogFull || m_run.device.isLost()) {
        noteTableWrites(*made.request.kernel, false);
        return result;
    }
    undoLogged(made);
    return std::nullopt;
}

std::optional<LaunchResult> LaunchSummaries::tryWaiting(const MadeLaunch& made) {
    constexpr std::uint64_t kMostThreads = 65536;
    const LaunchRequest& request = made.request;
    // The kernels of toolkit headers, which have no line, wait only for their own blocks.
    if (!request.maySuspend || request.kernel->position().line == 0 ||
        m_learnt[request.kernel.get()].wasUndone ||
        request.config.grid.count() * request.config.block.count() > kMostThreads)
        return std::nullopt;
    std::optional<LaunchResult> result = tryLogged(made, true);
    if (!result || result->rest || result->end == LaunchEnd::TimedOut || m_run.device.isLost())
        return result;
    undoLogged(made);
    return std::nullopt;
}

void LaunchSummaries::undoLogged(const MadeLaunch& made) {
    m_learnt[made.request.kernel.get()].wasUndone = true;
    m_history.rollBack(possibleWrites(made.request));
    m_history.forgetBackups();
    m_hasSummary = true;
}

std::optional<LaunchResult> LaunchSummaries::planAndLaunch(MadeLaunch& made, const Launch& launch) {
    const LaunchConfig& config = launch.config;
    Learnt& learnt = m_learnt[made.request.kernel.get()];
    ShadowPlan& plan = made.request.shadow = {.written = expectedWrites(made.request),
                                              .tileLanes = learnt.tileLanes,
                                              .wantsBlockLives = config.grid.count() <= kMostBlockLives,
                                              .wantsWriters = m_run.options.keepsContents,
                                              .wantsSamples = (config.block.y > 1 || config.grid.y > 1) &&
                                                              m_sampledLaunches[made.firstSite]++ <
                                                                  kSampledLaunchesPerKernel};
    if (!learnt.needsSchedule)
        plan.threads = m_run.options.cores.value_or(usableCores());
    LaunchResult result;
    for (int guess = 1;; ++guess) {
        m_history.backUp(keysOf(plan.written));
        made.request.options.maxEvents = troubleCapacityOf(made, launch);
        made.request.options.timeout = m_run.options.timeout - m_run.elapsed;
        result = this->launch(made, made.request);
        if (!result.shadow.mustBeRepeated() || m_run.device.isLost())
            break;
        m_history.rollBack(keysOf(plan.written));
        plan.buffersPerSite *= result.shadow.needsMoreBuffersPerSite ? 8 : 1;
        if (result.shadow.betterTileLanes != 0)
            plan.tileLanes = learnt.tileLanes = result.shadow.betterTileLanes;
        else if (result.shadow.needsSchedule && result.shadow.unexpectedWrites.empty() &&
                 !result.shadow.needsMoreBuffersPerSite)
            plan.threads = 0;
        for (const auto& [buffer, sizeBytes] : result.shadow.unexpectedWrites) {
            expectWrite(plan.written, buffer, sizeBytes);
            expectWrite(learnt.writes, buffer, sizeBytes);
            for (auto each = m_run.addresses.begin(); guess >= kMostGuesses && each != m_run.addresses.end();
                 ++each)
                expectWrite(plan.written, each->first, sizeBytes);
        }
    }
    if (result.end == LaunchEnd::Hung && made.request.maySuspend && !m_run.device.isLost()) {
        m_history.rollBack(keysOf(plan.written));
        return std::nullopt;
    }
    learnt.needsSchedule = result.shadow.conflictCount > 0 || !result.events.empty();
    for (const auto& [buffer, footprint] : result.shadow.footprints)
        if (const IndexSet changed = footprint.changed(); !changed.isEmpty() && !m_run.device.isLost())
            m_history.noteLaunchWrite(static_cast<std::uint32_t>(m_run.trace.launches.size()), buffer,
                                      changed.extent(), true);
    noteTableWrites(*made.request.kernel, true);
    if (m_run.device.info().backend == Backend::Simulator)
        m_repeats.add(made.firstSite, made.request, result);
    return result;
}

std::optional<LaunchResult> LaunchSummaries::summarize(MadeLaunch& made, Launch& launch) {
    m_hasSummary = true;
    const auto number = static_cast<std::uint32_t>(m_run.trace.launches.size());
    made.request.mode = LaunchMode::Summarized;
    std::optional<LaunchResult> ended = m_repeats.find(made.firstSite, made.firstTime, made.request);
    if (!ended)
        ended = planAndLaunch(made, launch);
    if (!ended)
        return std::nullopt;
    LaunchResult& result = *ended;
    const ShadowResult& shadow = result.shadow;
    launch.end = result.end;
    launch.summary = std::move(result.shadow.summary);
    launch.summary->blocksAreIndependent =
        !made.request.kernel->observesWrites() && !launch.config.cooperative &&
        std::ranges::none_of(shadow.conflicts, [&](const auto& each) {
            return m_run.trace.buffer(each.first).space == MemorySpace::Global;
        });
    dismissLibraryConflicts(m_run.trace, launch, result.shadow);
    suspectAsyncCopies(m_run.trace, launch, result.shadow);
    noteWriters(shadow);
    followCopies(made, launch, shadow.footprints, {});

    std::vector<Event> events = gatherEvidence(made, launch, result);
    events.insert(events.end(), result.events.begin(), result.events.end());
    result.events = std::move(events);
    if (launch.place)
        m_pending.push_back(number);
    else
        m_history.forgetBefore(number + 1);
    return ended;
}

void LaunchSummaries::followCopies(const MadeLaunch& made, Launch& launch,
                                   const std::map<BufferId, Footprint>& footprints,
                                   std::span<const Event> events) {
    const std::uint64_t blocks = launch.config.grid.count();
    std::uint64_t count = launch.summary ? 2 * blocks * launch.threadsPerBlock() : events.size();
    for (const SiteUse& use : launch.uses())
        count += use.accesses;
    KernelCopies copies(m_run.trace, *made.request.kernel, made.firstSite, m_initialized);
    // A scenario's buffers are its result, so garbage in them is never harmless.
    if (!launch.place || launch.end != LaunchEnd::Finished ||
        m_followedEvents + count > kMostFollowedEvents || !copies.mayCopyUnwritten(footprints))
        return;
    m_followedEvents += count;
    if (!launch.summary)
        return copies.follow(events, launch);
    const LaunchResult whole = replay(static_cast<std::uint32_t>(m_run.trace.launches.size()), made, launch,
                                      {.wholeBlocks = IndexSet(0, blocks)}, kMostFollowedEvents);
    if (whole.end == LaunchEnd::Finished)
        copies.follow(whole.events, launch);
}

std::chrono::duration<double> LaunchSummaries::timeForReplays() const {
    return std::max(kLeastReplayTime, m_run.options.timeout - m_run.elapsed);
}

LaunchResult LaunchSummaries::replay(std::uint32_t number, const MadeLaunch& made, const Launch& original,
                                     const LogFilter& filter, std::uint64_t mostEvents) {
    const PhaseTimer timer("replay");
    if (m_run.device.isLost())
        return {.end = LaunchEnd::TimedOut};
    const LaunchSummary& summary = original.summary.value();
    LaunchRequest request = made.request;
    request.options.maxEvents = mostEvents;
    request.options.timeout = timeForReplays();
    request.options.onProgress =
        labelled(m_run.options.onProgress, {.launch = number, .kernel = original.kernel, .isReplay = true});
    request.shadow = {.written = made.request.shadow.written,
                      .buffersPerSite = made.request.shadow.buffersPerSite,
                      .tileLanes = made.request.shadow.tileLanes,
                      .filter = filter,
                      .mayLeaveOutBlocks = summary.blocksAreIndependent,
                      .wantsBlockLives = !summary.blocks.empty()};
    LaunchResult result;
    m_history.rewound(number, keysOf(request.shadow.written), [&] { result = launch(made, request); });
    dismissLibraryConflicts(m_run.trace, original, result.shadow);
    if (request.kernel->copiesAsynchronously())
        result.shadow.conflictBlocks = {};
    alignWith(summary, original.threadsPerBlock(), result);
    m_replayedAccesses += kAccessesPerReplay;
    for (const SiteUse& use : result.shadow.summary.uses)
        m_replayedAccesses += use.accesses;
    return result;
}

Suspects LaunchSummaries::suspectsOf(const Launch& launch, const ShadowResult& shadow) const {
    Suspects suspects{shadow, {}, m_initialized};
    for (const auto& [buffer, footprint] : shadow.footprints) {
        const auto needsContents = [&, id = buffer](const SiteUse& use) {
            return use.buffer == id && m_run.trace.sites[indexOf(use.site)].needsContents();
        };
        if (m_run.trace.buffer(buffer).initialized || std::ranges::none_of(launch.uses(), needsContents))
            continue;
        const auto known = m_initialized.find(buffer);
        if (IndexSet bytes = (footprint.read | footprint.atomic) -
                             (known == m_initialized.end() ? IndexSet() : known->second);
            !bytes.isEmpty())
            suspects.unwritten[buffer] = std::move(bytes);
    }
    return suspects;
}

/// Those that the user chose, and for the words about a hang, one that takes part in it.
IndexSet LaunchSummaries::wholeBlocksOf(const Launch& launch, const LaunchResult& result) const {
    const std::optional<BlockRange>& chosen = m_run.trace.run.loggedBlocks;
    IndexSet whole;
    if (chosen && (m_run.options.keepsContents || launch.end == LaunchEnd::Hung))
        whole = IndexSet(chosen->first, std::uint64_t{chosen->last} + 1) &
                IndexSet(0, launch.config.grid.count());
    if (launch.end != LaunchEnd::Hung)
        return whole;
    const std::vector<BlockLife>& lives = launch.summary.value().blocks;
    const auto stopped = std::ranges::find(result.events, EventKind::Stopped, &Event::kind);
    const std::uint64_t block =
        stopped != result.events.end()
            ? indexOf(launch.blockOf(stopped->thread))
            : std::ranges::find(lives, BlockLife::State::Started, &BlockLife::state) - lives.begin();
    return whole | IndexSet(block, block + 1);
}

std::vector<Event> LaunchSummaries::gatherEvidence(const MadeLaunch& made, Launch& launch,
                                                   const LaunchResult& result) {
    const Kernel& kernel = *made.request.kernel;
    const Suspects suspects = suspectsOf(launch, result.shadow);
    std::set<SuspectKind> kinds;
    for (const shadow::Conflict& example : result.shadow.examples)
        kinds.emplace(&kernel, example.buffer(), example.key);
    for (const BufferBytes* each : {&suspects.unwritten, &result.shadow.conflicts})
        for (const auto& [buffer, bytes] : *each)
            kinds.emplace(&kernel, buffer, each == &suspects.unwritten ? 0 : 1);
    const std::uint64_t room =
        m_run.options.maxEvents - std::min<std::uint64_t>(m_run.options.maxEvents, m_run.trace.events.size());
    const IndexSet whole =
        room > 0 || launch.end == LaunchEnd::Hung ? wholeBlocksOf(launch, result) : IndexSet();
    LaunchSummary& summary = launch.summary.value();
    const bool isWorthIt =
        m_replayedAccesses < kAccessesWorthReplaying && m_keptEvents < m_run.options.suspectEvents;
    if (whole.isEmpty() &&
        (suspects.isEmpty() || (!isWorthIt && std::ranges::includes(m_confirmed, kinds)))) {
        summary.logsEveryCase = suspects.isEmpty();
        return {};
    }
    const auto number = static_cast<std::uint32_t>(m_run.trace.launches.size());
    const std::uint64_t mostKept =
        m_run.options.suspectEvents - std::min(m_run.options.suspectEvents, m_keptEvents);
    Evidence evidence = judgeSuspects(
        m_run.trace, launch, kernel, suspects,
        {whole, launch.end == LaunchEnd::Hung ? std::max(room, m_run.options.replayEvents) : room, mostKept,
         m_run.options.replayEvents, timeForReplays()},
        [&](const LogFilter& filter, std::uint64_t mostEvents) {
            return replay(number, made, launch, filter, mostEvents);
        },
        m_run.stop);
    summary.logsEveryCase =
        evidence.logsEveryCase &&
        (evidence.buffers.empty() || result.shadow.conflictBlocks.count() >= result.shadow.signatures.size());
    summary.undecided = std::move(evidence.undecided);
    m_keptEvents += evidence.buffers.empty() ? 0 : evidence.events.size();
    for (const SuspectKind& kind : kinds)
        if (evidence.buffers.contains(std::get<BufferId>(kind)))
            m_confirmed.insert(kind);
    for (const auto& [buffer, bytes] : result.shadow.conflicts)
        if (m_run.options.keepsContents && evidence.conflictsAreRaces && !evidence.logsEveryCase &&
            evidence.buffers.contains(buffer) && m_run.trace.buffer(buffer).space == MemorySpace::Global)
            m_buffers[buffer].racing |= bytes;
    return std::move(evidence.events);
}

void LaunchSummaries::noteWriters(const ShadowResult& shadow) {
    for (; m_numberedLaunches < m_run.trace.launches.size(); ++m_numberedLaunches)
        m_nextWriterNumber += WriterNumbers::numbersOf(m_run.trace.launches[m_numberedLaunches]);
    for (const auto& [id, map] : shadow.writers) {
        BufferSummary& summary = m_buffers[id];
        summary.written |= shadow.footprints.at(id).changed();
        summary.writers.resize((m_run.trace.buffer(id).sizeBytes() + BufferSummary::kBytesPerWriter - 1) /
                               BufferSummary::kBytesPerWriter);
        // A number too large to keep names no block.
        for (std::size_t i = 0; i < map.blocks.size(); ++i)
            if (map.blocks[i] != BufferSummary::kNoWriter)
                summary.writers[map.first + i] = static_cast<std::uint32_t>(std::min<std::uint64_t>(
                    m_nextWriterNumber + map.blocks[i] - 1, BufferSummary::kSeveralBlocks));
    }
}

std::uint32_t LaunchSummaries::originOf(const std::string& name, const SourcePosition& position) {
    return m_origins.try_emplace({name, position}, m_origins.size()).first->second;
}

void LaunchSummaries::prepareResumption(const MadeLaunch& made) {
    if (!m_pending.empty())
        m_history.backUp(possibleWrites(made.request));
    noteTableWrites(*made.request.kernel, false);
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
    Footprint footprint;
    (transfer.writes ? footprint.written : footprint.read) = rowsOf(transfer);
    noteFootprints({{transfer.buffer, std::move(footprint)}}, &transfer.place, &clock,
                   {std::nullopt, originOf(transfer.call, transfer.position)});
    if (!transfer.unwritten.empty())
        m_initialized[transfer.buffer] = m_initialized[transfer.buffer] - setOfRuns(transfer.unwritten);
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
    const bool isWorthIt =
        m_replayedAccesses < kAccessesWorthReplaying && m_keptEvents < m_run.options.suspectEvents;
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
                           std::ranges::all_of(keysOf(made.request.shadow.written),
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
