// The part of `LaunchSummaries` that replays a launch, to judge its suspects and to follow its copies.
#include "gpu/record/launch_summaries.h"

#include "gpu/analysis/checks/toolkit_calls.h"
#include "gpu/device/kernel.h"
#include "gpu/device/polling.h"
#include "gpu/record/kernel_copies.h"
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

} // namespace

void LaunchSummaries::followCopies(const MadeLaunch& made, Launch& launch,
                                   const std::map<BufferId, Footprint>& footprints,
                                   const LaunchResult& result) {
    const std::span<const Event> events = launch.summary ? std::span<const Event>() : result.events;
    const std::uint64_t blocks = launch.config.grid.count();
    std::uint64_t count = launch.summary ? 2 * blocks * launch.threadsPerBlock() : events.size();
    for (const SiteUse& use : launch.uses())
        count += use.accesses;
    launch.unfollowedCopy = m_bitFields.noteLaunch(*made.request.kernel, made.firstSite, launch, events,
                                                   footprints, m_initialized);
    KernelCopies copies(m_run.trace, *made.request.kernel, made.firstSite, m_initialized);
    // A scenario's buffers are its result, so garbage in them is never harmless.
    if (!launch.place || launch.end != LaunchEnd::Finished ||
        !copies.mayCopyUnwritten(footprints, events, launch))
        return;
    // A kernel that waits may read what no earlier launch wrote, and atomics may make a replay go elsewhere.
    const Kernel& kernel = *made.request.kernel;
    if (m_followedEvents + count > kMostFollowedEvents ||
        (launch.summary ? kernel.observesWrites() : !findPolls(kernel).empty())) {
        if (!launch.unfollowedCopy)
            launch.unfollowedCopy = copies.findPartialCopy(events, launch);
        return;
    }
    m_followedEvents += count;
    const LaunchVisits visits = result.visits.value_or(LaunchVisits());
    if (!launch.summary)
        return copies.follow(events, visits, launch);
    const LaunchResult whole = replay(static_cast<std::uint32_t>(m_run.trace.launches.size()), made, launch,
                                      {.wholeBlocks = IndexSet(0, blocks)}, kMostFollowedEvents);
    if (whole.end == LaunchEnd::Finished)
        copies.follow(whole.events, visits, launch);
}

void LaunchSummaries::dismissLibraryConflicts(const Launch& launch, ShadowResult& shadow) const {
    if (shadow.conflicts.empty())
        return;
    ToolkitCalls toolkit(m_run.trace, launch);
    std::erase_if(shadow.conflicts, [&](const auto& each) { return toolkit.isLibraryScratch(each.first); });
    std::erase_if(shadow.examples,
                  [&](const shadow::Conflict& each) { return toolkit.isLibraryScratch(each.buffer()); });
    if (shadow.conflicts.empty())
        shadow.conflictCount = 0;
}

bool LaunchSummaries::isWorthJudgingAgain() const {
    return m_replayedAccesses < kAccessesWorthReplaying && m_keptEvents < m_run.options.suspectEvents;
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
    m_history.rewound(number, buffersOf(request.shadow.written), [&] { result = launch(made, request); });
    dismissLibraryConflicts(original, result.shadow);
    if (request.kernel->copiesAsynchronously())
        result.shadow.conflictBlocks = {};
    alignWith(summary, original.threadsPerBlock(), result);
    m_replayedAccesses += kAccessesPerReplay;
    for (const SiteUse& use : result.shadow.summary.uses)
        m_replayedAccesses += use.accesses;
    return result;
}

Suspects LaunchSummaries::suspectsOf(const Launch& launch, const ShadowResult& shadow) const {
    Suspects suspects{shadow, unwrittenReadsOf(shadow.footprints), m_initialized};
    std::erase_if(suspects.unwritten, [&](const auto& each) {
        return std::ranges::none_of(launch.uses(), [&](const SiteUse& use) {
            return use.buffer == each.first && m_run.trace.sites[indexOf(use.site)].needsContents();
        });
    });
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
    const bool isWorthIt = isWorthJudgingAgain();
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
            LaunchResult again = replay(number, made, launch, filter, mostEvents);
            for (const Event* read : findDoubtfulSharedReads(m_run.trace, kernel, made.firstSite, launch,
                                                             again.events, &filter.watched))
                launch.unfollowedCopy = m_run.trace.siteOf(*read).position;
            return again;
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

} // namespace blockscope
