// The part of `Recorder` that starts, resumes and ends the launches of the trace.
#include "gpu/record/recorder.h"

#include "gpu/device/kernel.h"
#include "gpu/device/launch_limits.h"
#include "gpu/device/lost_prints.h"
#include "gpu/device/occupancy.h"
#include "gpu/device/polling.h"
#include "gpu/ptx/syntax/names.h"
#include "gpu/record/event_footprints.h"
#include "gpu/trace/event_storage.h"

#include <algorithm>
#include <utility>

namespace blockscope {
namespace {

std::uint32_t hashOfScalars(std::span<const Bytes> arguments) {
    std::uint32_t hash = 0;
    for (const Bytes& argument : arguments)
        for (std::size_t i = 0; argument.size() <= 4 && i < argument.size(); ++i)
            hash = (hash ^ std::to_integer<std::uint32_t>(argument[i])) * 0x01000193 + 1;
    return hash;
}

/// Idle ticks drawn between two launches. Launch latency is the logger's, not the program's.
constexpr std::uint64_t kTicksBetweenLaunches = 2;
/// Of all launches together. The newest keeps its own in any case.
constexpr std::uint64_t kMostKeptBlockLives = 1'000'000;
constexpr std::uint32_t kFollowedLaunchesPerKernel = 16;

/// Each launch may print a buffer's worth, and a program may launch without end.
void keepOutput(std::string& kept, std::string_view more) {
    constexpr std::size_t kMostMegabytes = 32;
    constexpr std::size_t kMostBytes = kMostMegabytes << 20;
    if (kept.size() > kMostBytes)
        return;
    const std::size_t roomBytes = kMostBytes - kept.size();
    kept += more.substr(0, roomBytes);
    if (more.size() > roomBytes)
        kept += "\n[Only the first " + std::to_string(kMostMegabytes) +
                " MB of the kernels' output were kept.]\n";
}

BufferBytes polledBytes(const Trace& trace, const MadeLaunch& made, std::span<const Event> events) {
    const std::vector<bool> polls = findPolls(*made.request.kernel);
    std::vector<Event> reads;
    std::ranges::copy_if(events, std::back_inserter(reads),
                         [&](const Event& event) { return polls[indexOf(event.site) - made.firstSite]; });
    BufferBytes polled;
    for (const auto& [buffer, footprint] : footprintsOf(trace, reads))
        polled[buffer] = footprint.read | footprint.changed();
    return polled;
}

} // namespace

LaunchResult Recorder::makeLaunch(MadeLaunch& made, Launch& launch) {
    // The user's moves need the whole log.
    if (m_trace.manual) {
        LaunchResult result = m_device.launch(made.request, m_stop);
        m_elapsed += result.elapsed;
        Renumbering{made.firstSite, made.firstTime, m_allocations, made.shared}.apply(result);
        return result;
    }
    std::optional<LaunchResult> result = m_summaries.tryLogged(made, !m_suspended.empty());
    if (!result)
        result = m_summaries.tryWaiting(made);
    if (const LaunchRequest whole = made.request;
        !result && !(result = m_summaries.summarize(made, launch))) {
        // Only a launch that is logged whole can be suspended.
        made.request = whole;
        result = m_summaries.tryLogged(made, true);
        made.request.maySuspend = false;
    }
    return result ? std::move(*result) : m_summaries.summarize(made, launch).value();
}

bool Recorder::runLogged(const KernelCall& call) {
    return start(call, call.place && !m_trace.manual && !findPolls(*kernelOf(call)).empty());
}

bool Recorder::start(const KernelCall& call, bool maySuspend) {
    const auto number = static_cast<std::uint32_t>(m_trace.launches.size());
    LaunchRequest request = requestFor(call, LaunchMode::Logged);
    const Kernel& kernel = *request.kernel;
    request.maySuspend = maySuspend;
    m_undoableLaunch.reset();
    request.options.maxEvents -= std::min<std::uint64_t>(request.options.maxEvents, m_trace.events.size());
    request.options.timeout -= m_elapsed;
    request.options.seed += number * 0x9e3779b97f4a7c15;
    request.options.onProgress = labelled(m_options.onProgress, {.launch = number, .kernel = kernel.name()});
    if (m_finishesRun)
        request.options.moves.reset();
    readInputs();
    if (call.place)
        m_summaries.noteHostWait(call.place->settled);

    Launch launch{.kernel = kernel.name(),
                  .file = kernel.position().file,
                  .line = kernel.position().line,
                  .config = call.config,
                  .firstEvent = static_cast<EventIndex>(m_trace.events.size()),
                  .launchedAt = call.launchedAt,
                  .place = call.place,
                  .scalarsHash = hashOfScalars(call.arguments)};
    m_lastEffects = {};
    if (const auto limit = findBrokenLimit(m_device, request)) {
        launch.end = LaunchEnd::Refused;
        launch.detail = *limit;
        m_trace.launches.push_back(launch);
        return true;
    }
    launch.residentBlocks = m_device.residentBlocks(request);
    request.options.registersPerThread = m_device.registersPerThread(request);
    launch.occupancy = occupancyOf(m_device.info(), request);
    request.options.followsWarps =
        m_options.keepsContents && m_launchesOfKernel[&kernel]++ < kFollowedLaunchesPerKernel;
    MadeLaunch& made = m_launched[number] = {std::move(request), firstSiteOf(kernel, call), m_nextTime,
                                             sharedBuffers(kernel, call.config)};
    LaunchResult result = makeLaunch(made, launch);
    launch.end = result.end;
    launch.eventCount = static_cast<std::uint32_t>(result.events.size());
    m_trace.launches.push_back(std::move(launch));
    if (result.rest) {
        m_suspended[number] = {result.rest, call};
        m_undoableLaunch = number;
        shiftTimes(result.events);
    } else {
        m_nextTime = result.latestTime + kTicksBetweenLaunches * m_trace.run.timerTick;
    }
    noteEffects(number, result);
    if (Launch& started = m_trace.launches.back(); !started.summary && !result.rest)
        m_summaries.followCopies(made, started, m_lastEffects.footprints, result);
    m_summaries.markUnwrittenReads(m_trace.launches.back(), m_lastEffects.footprints, result.events);
    if (!result.shadow.samples.empty())
        m_samples.push_back({number, std::move(result.shadow.samples)});
    appendEvents(m_trace.events, std::move(result.events), m_options.maxEvents);
    if (result.manual)
        adoptMoves(std::move(*result.manual), kernel, m_trace.launches.back());
    if (m_options.keepsContents)
        m_trace.launches.back().inputs = inputsOf(made, call);
    m_hostWrites.clear();
    if (!result.rest)
        noteEnd(number, call, result);
    m_summaries.noteLaunch(number, m_lastEffects.footprints, call.clock, m_undoableLaunch == number);
    trimBlockLives();
    return result.end == LaunchEnd::Finished;
}

void Recorder::shiftTimes(std::span<Event> events) {
    if (events.empty())
        return;
    const std::uint64_t earliest = std::ranges::min(events, {}, &Event::time).time;
    const std::uint64_t latest = std::ranges::max(events, {}, &Event::time).time;
    for (Event& event : events)
        event.time = event.time - earliest + m_nextTime;
    m_nextTime += latest - earliest + kTicksBetweenLaunches * m_trace.run.timerTick;
}

void Recorder::noteEffects(std::uint32_t number, LaunchResult& result) {
    const Launch& launch = m_trace.launches[number];
    m_lastEffects = {.footprints = launch.summary ? std::move(result.shadow.footprints)
                                                  : footprintsOf(m_trace, result.events),
                     .skippedAccesses =
                         launch.place && std::ranges::any_of(result.events, &Event::wasSkipped),
                     .suspension = result.suspension,
                     .eventCount = static_cast<std::uint32_t>(result.events.size())};
    if (const auto suspended = m_suspended.find(number); suspended != m_suspended.end()) {
        m_lastEffects.skippedAccesses = suspended->second.skippedAccesses |= m_lastEffects.skippedAccesses;
        m_lastEffects.polled = polledBytes(m_trace, m_launched.at(number), result.events);
    }
}

void Recorder::noteEnd(std::uint32_t number, const KernelCall& call, const LaunchResult& result) {
    Launch& launch = m_trace.launches[number];
    launch.end = result.end;
    launch.detail = result.end == LaunchEnd::Trapped ? assertionOf(launch, result) : result.detail;
    launch.droppedEvents = result.droppedEvents;
    launch.lostPrints = result.lostPrints;
    if (result.visits)
        launch.counts = countsOf(kernelOf(call)->basicBlocks(), *result.visits, call.launchedAt);
    if (kernelOf(call)->prints()) {
        const std::uint64_t prints = countPrints(m_trace.sites, launch, m_trace.eventsOf(launch));
        const std::uint64_t room =
            m_options.printfBufferBytes.value_or(m_device.info().printfBufferBytes) / kPrintfRecordBytes;
        launch.excessPrints = prints - std::min(prints, room);
    }
    keepOutput(m_trace.output, result.output);
}

bool Recorder::resume(std::uint32_t launch, std::optional<std::uint32_t> patience) {
    Suspended& suspended = m_suspended.at(launch);
    const MadeLaunch& made = m_launched.at(launch);
    readInputs();
    if (m_undoableLaunch != launch) {
        m_undoableLaunch.reset();
        m_summaries.prepareResumption(made);
    }
    LaunchResult result = suspended.rest->resume(patience, m_options.timeout - m_elapsed);
    m_elapsed += result.elapsed;
    if (result.end == LaunchEnd::LogFull && m_undoableLaunch == launch && !m_device.isLost()) {
        const KernelCall call = m_suspended.extract(launch).mapped().call;
        m_summaries.undoLogged(made);
        m_trace.events.resize(m_trace.launches.back().firstEvent);
        m_trace.launches.pop_back();
        return start(call, false);
    }
    Renumbering{made.firstSite, 0, m_allocations, made.shared}.apply(result);
    shiftTimes(result.events);
    noteEffects(launch, result);
    m_summaries.markUnwrittenReads(m_trace.launches[launch], m_lastEffects.footprints, result.events);
    m_lastEffects.eventsBefore =
        m_trace.launches[launch].eventCount + static_cast<std::uint32_t>(suspended.laterEvents.size());
    suspended.laterEvents.insert(suspended.laterEvents.end(), result.events.begin(), result.events.end());
    m_summaries.noteLaunch(launch, m_lastEffects.footprints, suspended.call.clock,
                           m_undoableLaunch == launch);
    if (result.suspension == Suspension::None)
        noteEnd(launch, retire(launch), result);
    return result.end == LaunchEnd::Finished;
}

void Recorder::abandon(std::uint32_t launch) {
    noteEnd(launch, retire(launch), {.end = LaunchEnd::Abandoned});
}

KernelCall Recorder::retire(std::uint32_t number) {
    Suspended suspended = std::move(m_suspended.extract(number).mapped());
    const std::vector<Event>& later = suspended.laterEvents;
    Launch& launch = m_trace.launches[number];
    m_trace.events.insert(m_trace.events.begin() + launch.firstEvent + launch.eventCount, later.begin(),
                          later.end());
    launch.eventCount += later.size();
    for (Launch& next : std::span(m_trace.launches).subspan(number + 1))
        next.firstEvent += later.size();
    m_undoableLaunch.reset();
    return std::move(suspended.call);
}

LaunchInputs Recorder::inputsOf(const MadeLaunch& made, const KernelCall& call) {
    const LoadedModule& loaded = module(call.module);
    const std::string& symbol = made.request.kernel->flat().name;
    LaunchInputs inputs{.symbol = symbol,
                        .ptxLine = firstPtxLineOf(ptx::findKernel(loaded.ptx(), call.kernel)),
                        .stackBytes = loaded.room().stackBytes,
                        .heapBytes = loaded.room().heapBytes,
                        .stackLimitBytes = loaded.room().stackLimitBytes,
                        .seed = made.request.options.seed,
                        .firstSite = static_cast<std::uint32_t>(made.firstSite),
                        .sharedBuffers = made.shared,
                        .hostWrites = {m_hostWrites.begin(), m_hostWrites.end()}};
    for (const Bytes& argument : call.arguments)
        std::ranges::transform(argument, std::back_inserter(inputs.arguments.emplace_back()),
                               std::to_integer<std::uint8_t>);
    std::set<BufferId> used;
    for (const auto& [name, variable] : loaded.variables()) {
        inputs.variables[name] = indexOf(variable.address);
        used.insert(locate(indexOf(variable.address)).value().buffer);
    }
    for (const auto& [buffer, footprint] : m_lastEffects.footprints)
        used.insert(buffer);
    for (const SiteUse& use : m_trace.launches.back().uses())
        used.insert(use.buffer);
    for (const BufferId buffer : used)
        if (const auto address = m_addresses.find(buffer); address != m_addresses.end())
            inputs.buffers.push_back({buffer, indexOf(address->second)});
    return inputs;
}

/// Only pictures and the words about a hang need them.
void Recorder::trimBlockLives() {
    const Launch& last = m_trace.launches.back();
    if (!last.summary)
        return;
    m_withBlockLives.push_back(static_cast<std::uint32_t>(m_trace.launches.size() - 1));
    m_blockLives += last.summary->blocks.size();
    const std::size_t kept = m_options.keepsContents || last.end == LaunchEnd::Hung ? 1 : 0;
    for (; m_withBlockLives.size() > kept && (kept == 0 || m_blockLives > kMostKeptBlockLives);
         m_withBlockLives.pop_front())
        m_blockLives -=
            std::exchange(m_trace.launches[m_withBlockLives.front()].summary.value().blocks, {}).size();
}

/// The text of the assertion that failed; a `Trap` event holds its address.
std::string Recorder::assertionOf(const Launch& launch, const LaunchResult& result) {
    const std::span<const Event> events = m_trace.eventsOf(launch);
    const auto trap = std::ranges::find(events, EventKind::Trap, &Event::kind);
    if (trap == events.end())
        return result.detail;
    return readString(m_device, trap->value).value_or("");
}

} // namespace blockscope
