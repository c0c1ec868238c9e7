#include "gpu/record/launch_summaries.h"

#include "gpu/analysis/footprint.h"
#include "gpu/device/address_space.h"
#include "gpu/device/kernel.h"
#include "gpu/platform/this_process.h"
#include "gpu/ptx/passes/device_heap.h"

namespace blockscope {
namespace {

constexpr std::uint64_t kMostTroubleEvents = 3'000'000;
constexpr std::uint64_t kMostBlockLives = 4'000'000;
/// Where no picture is made and no block waits for another, they only add words to the report of a hang.
constexpr std::uint64_t kMostUndrawnBlockLives = 65'536;
constexpr std::uint32_t kSampledLaunchesPerKernel = 4;
/// After so many tries a launch gets a shadow for every buffer.
constexpr int kMostGuesses = 4;
/// Smaller buffers are often counters and bins, and their shadow words stay in the cache.
constexpr std::uint64_t kLeastBytesWithoutWords = 256 * 1024;

void expectWrite(std::map<BufferId, std::uint32_t>& written, BufferId buffer, std::uint32_t sizeBytes) {
    std::uint32_t& narrowest = written.try_emplace(buffer, sizeBytes).first->second;
    narrowest = std::min(narrowest, sizeBytes);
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

bool hasGlobalConflict(const Trace& trace, const ShadowResult& shadow) {
    return std::ranges::any_of(shadow.conflicts, [&](const auto& each) {
        return trace.buffer(each.first).space == MemorySpace::Global;
    });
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

std::set<BufferId> LaunchSummaries::buffersOf(const std::map<BufferId, std::uint32_t>& written) {
    std::set<BufferId> buffers;
    for (const auto& [buffer, sizeBytes] : written)
        buffers.insert(buffer);
    return buffers;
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
    if (kernel.writesTables())
        m_repeats.clear();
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
    std::set<BufferId> written = buffersOf(expectedWrites(request));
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
    ShadowPlan& plan = made.request.shadow = {
        .written = expectedWrites(made.request),
        .tileLanes = learnt.tileLanes,
        .wantsBlockLives =
            config.grid.count() <= (m_run.options.keepsContents || made.request.kernel->mayWaitForBlocks()
                                        ? kMostBlockLives
                                        : kMostUndrawnBlockLives),
        .wantsWriters = m_run.options.keepsContents,
        .wantsSamples = (config.block.y > 1 || config.grid.y > 1 ||
                         std::ranges::any_of(made.request.kernel->sites(), &Site::isOfTile)) &&
                        m_sampledLaunches[made.firstSite]++ < kSampledLaunchesPerKernel};
    plan.strategy = learnt.strategy;
    plan.threads = m_run.options.cores.value_or(usableCores());
    if (m_run.device.info().backend == Backend::Simulator && !learnt.needsWords && !plan.wantsWriters)
        plan.leastBytesWithoutWords = kLeastBytesWithoutWords;
    LaunchResult result;
    for (int guess = 1;; ++guess) {
        m_history.backUp(buffersOf(plan.written));
        made.request.options.maxEvents = troubleCapacityOf(made, launch);
        made.request.options.timeout = m_run.options.timeout - m_run.elapsed;
        result = this->launch(made, made.request);
        if (!result.shadow.mustBeRepeated() || m_run.device.isLost())
            break;
        m_history.rollBack(buffersOf(plan.written));
        plan.buffersPerSite *= result.shadow.needsMoreBuffersPerSite ? 8 : 1;
        learnt.needsWords |= result.shadow.needsWords;
        if (result.shadow.needsWords)
            plan.leastBytesWithoutWords = ShadowPlan::kEveryBufferHasWords;
        else if (result.shadow.betterTileLanes != 0)
            plan.tileLanes = learnt.tileLanes = result.shadow.betterTileLanes;
        else if (result.shadow.unexpectedWrites.empty() && !result.shadow.needsMoreBuffersPerSite)
            plan.strategy = std::max(plan.strategy, result.shadow.neededStrategy);
        for (const auto& [buffer, sizeBytes] : result.shadow.unexpectedWrites) {
            expectWrite(plan.written, buffer, sizeBytes);
            expectWrite(learnt.writes, buffer, sizeBytes);
            for (auto each = m_run.addresses.begin(); guess >= kMostGuesses && each != m_run.addresses.end();
                 ++each)
                expectWrite(plan.written, each->first, sizeBytes);
        }
    }
    if (result.end == LaunchEnd::Hung && made.request.maySuspend && !m_run.device.isLost()) {
        m_history.rollBack(buffersOf(plan.written));
        return std::nullopt;
    }
    learnt.strategy =
        hasGlobalConflict(m_run.trace, result.shadow) ||
                !std::ranges::all_of(result.events, &Event::isThreadsOwnFault)
            ? Strategy::ScheduledGrid
            : std::min(plan.strategy,
                       result.shadow.conflictCount > 0 ? Strategy::ScheduledBlocks : Strategy::ShadowWords);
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
    std::optional<LaunchResult> ended = m_repeats.repeat(made.firstSite, made.firstTime, made.request);
    if (!ended)
        ended = planAndLaunch(made, launch);
    if (!ended)
        return std::nullopt;
    LaunchResult& result = *ended;
    const ShadowResult& shadow = result.shadow;
    launch.end = result.end;
    launch.summary = std::move(result.shadow.summary);
    launch.summary->blocksAreIndependent = !made.request.kernel->observesOtherBlocks() &&
                                           !launch.config.cooperative &&
                                           !hasGlobalConflict(m_run.trace, shadow);
    dismissLibraryConflicts(launch, result.shadow);
    suspectAsyncCopies(m_run.trace, launch, result.shadow);
    noteWriters(shadow);
    followCopies(made, launch, shadow.footprints, result);

    std::vector<Event> events = gatherEvidence(made, launch, result);
    events.insert(events.end(), result.events.begin(), result.events.end());
    result.events = std::move(events);
    if (launch.place)
        m_pending.push_back(number);
    else
        m_history.forgetBefore(number + 1);
    return ended;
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

} // namespace blockscope
