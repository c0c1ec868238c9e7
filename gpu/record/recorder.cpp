#include "gpu/record/recorder.h"

#include "gpu/device/address_space.h"
#include "gpu/device/kernel.h"
#include "gpu/device/launch_limits.h"
#include "gpu/device/lost_prints.h"
#include "gpu/device/polling.h"
#include "gpu/ptx/syntax/names.h"
#include "gpu/support/error.h"
#include "gpu/support/phase_timer.h"
#include "gpu/support/wording.h"
#include "gpu/trace/event_storage.h"
#include "gpu/trace/move_text.h"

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

/// Why a set-up or reference kernel cannot be trusted, if so.
std::optional<std::string> findUntracedFault(const LaunchResult& result, const Kernel& kernel) {
    if (const auto bad = std::ranges::find_if(result.events, &Event::isBadAccess); bad != result.events.end())
        return "makes an access that is out of bounds, misaligned or uninitialized, at line " +
               std::to_string(kernel.site(bad->site).position.line);
    if (result.end == LaunchEnd::Finished)
        return std::nullopt;
    return "ended as " + std::string(nameOf(result.end)) +
           (result.detail.empty() ? "" : ": " + result.detail);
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

bool isSafeUnlogged(const Trace& trace) {
    const auto ended = [](const Launch& launch) {
        return launch.end == LaunchEnd::Finished || launch.end == LaunchEnd::Refused;
    };
    return std::ranges::all_of(trace.launches, ended) &&
           std::ranges::none_of(trace.events, &Event::isBadAccess);
}

} // namespace

Recorder::Recorder(Device& device, std::shared_ptr<const ptx::Module> module, const LaunchOptions& options,
                   std::stop_token stop)
    : Recorder(device, options, std::move(stop)) {
    addModule(std::move(module));
}

Recorder::Recorder(Device& device, const LaunchOptions& options, std::stop_token stop)
    : m_device(device), m_options(options), m_stop(std::move(stop)) {
    m_device.freeAll();
    m_options.maxEvents = std::min<std::uint64_t>(m_options.maxEvents, kNoEvent);
    const DeviceInfo& info = device.info();
    m_trace.run = {.backend = info.backend,
                   .device = info.id,
                   .deviceTitle = info.title,
                   .smCount = info.smCount,
                   .build = options.build,
                   .seed = options.seed,
                   .timerTick = device.timerTick(),
                   .loggedBlocks = options.moves ? std::nullopt : options.loggedBlocks};
    if (info.backend == Backend::Gpu)
        m_trace.run.jitterNs = options.jitterNs;
    else if (options.moves)
        m_trace.manual = {.moves = movesToText(*options.moves), .independentLanes = info.independentLanes};
    else
        m_trace.run.schedule = options.schedule.value_or(info.defaultSchedule);
}

ModuleId Recorder::addModule(std::shared_ptr<const ptx::Module> module) {
    m_modules.emplace_back(m_device, std::move(module), m_options.build, [this](Buffer description) {
        return addressOf(allocate(std::move(description)));
    });
    return static_cast<ModuleId>(m_modules.size() - 1);
}

void Recorder::resetVariables(ModuleId id) {
    for (const auto& [name, variable] : module(id).variables())
        write(locate(indexOf(variable.address)).value().buffer, variable.initial);
}

BufferId Recorder::nextBufferId() const {
    if (m_trace.buffers.size() >= indexOf(kNoBuffer))
        throw Error("a run can have " + counted(indexOf(kNoBuffer), "buffer") + " in all",
                    "Use buffers again instead of making new ones.");
    return static_cast<BufferId>(m_trace.buffers.size());
}

BufferId Recorder::allocate(Buffer description) {
    const BufferId id = nextBufferId();
    const DevicePointer address = m_device.allocate(description.sizeBytes());
    m_addresses[id] = address;
    m_allocations.resize(m_device.addressSpace().allocations().size(), kNoBuffer);
    m_allocations[m_device.addressSpace().numberOf(address)] = id;
    m_undoableLaunch.reset();
    m_unread.insert(id);
    m_trace.buffers.push_back(std::move(description));
    return id;
}

void Recorder::release(BufferId buffer) {
    Buffer& released = m_trace.buffers[indexOf(buffer)];
    if (m_options.keepsContents)
        released.after = read(buffer);
    if (m_unread.erase(buffer) > 0)
        released.before = released.after;
    released.freedAfterLaunches = static_cast<std::uint32_t>(m_trace.launches.size());
    m_undoableLaunch.reset();
    m_summaries.forget(buffer);
    m_device.release(m_addresses.extract(buffer).mapped());
}

std::optional<Recorder::Place> Recorder::locate(std::uint64_t address) const {
    const auto place = m_device.addressSpace().locate(address);
    if (!place || place->offsetBytes < 0 || place->allocation >= m_allocations.size() ||
        m_allocations[place->allocation] == kNoBuffer)
        return std::nullopt;
    return Place{m_allocations[place->allocation], static_cast<std::uint64_t>(place->offsetBytes)};
}

DevicePointer Recorder::addressOf(BufferId buffer) const {
    return m_addresses.at(buffer);
}

void Recorder::write(BufferId buffer, std::uint64_t offsetBytes, std::span<const std::byte> contents) {
    m_undoableLaunch.reset();
    if (!m_unread.contains(buffer)) {
        m_hostWrites.insert(buffer);
        m_summaries.noteHostWrite(buffer, {offsetBytes, offsetBytes + contents.size()});
    }
    m_device.write(addressOf(buffer) + offsetBytes, contents);
}

void Recorder::read(BufferId buffer, std::uint64_t offsetBytes, std::span<std::byte> contents) {
    m_device.read(addressOf(buffer) + offsetBytes, contents);
}

Bytes Recorder::read(BufferId buffer) {
    const AddressSpace& space = m_device.addressSpace();
    Bytes contents(space.allocations()[space.numberOf(addressOf(buffer))].sizeBytes);
    m_device.read(addressOf(buffer), contents);
    return contents;
}

void Recorder::setExpected(BufferId buffer, Bytes expected) {
    Buffer& described = m_trace.buffers.at(indexOf(buffer));
    if (expected.size() != described.sizeBytes())
        throw Error("the expected values of '" + described.name + "' have another size than the buffer",
                    "Give one value per cell.");
    described.expected = std::move(expected);
}

const std::shared_ptr<const Kernel>& Recorder::kernelOf(const KernelCall& call) {
    return module(call.module).kernel(call.kernel, call.config.cooperative);
}

std::vector<std::size_t> Recorder::parameterSizes(const std::string& kernel) {
    std::vector<std::size_t> sizes;
    for (const ptx::Variable& parameter : ptx::findKernel(module({}).ptx(), kernel).parameters)
        sizes.push_back(parameter.sizeBytes());
    return sizes;
}

std::uint32_t Recorder::residentBlocks(const KernelCall& call) {
    return m_device.residentBlocks({.kernel = kernelOf(call), .config = call.config, .options = m_options});
}

LaunchRequest Recorder::requestFor(const KernelCall& call, LaunchMode mode) {
    const std::vector<ptx::Variable>& parameters = kernelOf(call)->flat().parameters;
    if (!std::ranges::equal(parameters, call.arguments, {}, &ptx::Variable::sizeBytes, &Bytes::size))
        throw Error("the arguments do not match the " +
                        counted(static_cast<std::int64_t>(parameters.size()), "parameter") + " of " +
                        call.kernel,
                    "Give one argument of the right type for each parameter.");
    LaunchRequest request{kernelOf(call), call.config, call.arguments, mode, m_options};
    if (static_cast<double>(call.config.grid.count()) * static_cast<double>(call.config.block.count()) >
            kNoEvent &&
        !findBrokenLimit(m_device, request))
        throw Error("the launch of " + request.kernel->name() + " has over 4 billion threads",
                    "Use a smaller grid.");
    if (m_stop.stop_requested())
        throw Cancelled();
    return request;
}

void Recorder::runUntraced(const KernelCall& call) {
    const LaunchRequest request = requestFor(call, LaunchMode::Checked);
    m_summaries.noteUnknownWrites();
    if (const auto limit = findBrokenLimit(m_device, request))
        throw Error(call.kernel + " cannot be launched: " + *limit,
                    "Give this set-up or reference kernel a smaller launch.");
    if (const auto fault = findUntracedFault(m_device.launch(request, m_stop), *request.kernel))
        throw Error(call.kernel + " " + *fault,
                    "Fix this set-up or reference kernel, or allow it more time with --timeout.");
}

/// Also covers the variables that a later kernel is the first to use.
void Recorder::readInputs() {
    for (const BufferId id : std::exchange(m_unread, {}))
        if (m_options.keepsContents)
            m_trace.buffers[indexOf(id)].before = read(id);
}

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
        m_summaries.followCopies(made, started, m_lastEffects.footprints, result.events);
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

BufferId Recorder::sharedBuffer(const Kernel& kernel, std::size_t variable, const LaunchConfig& config) {
    const SharedVariable& shared = kernel.sharedVariables()[variable];
    const std::size_t sizeBytes = shared.sizeBytes(config);
    const auto [entry, isNew] = m_sharedBuffers.try_emplace({shared.symbol, sizeBytes}, nextBufferId());
    if (isNew) {
        const CellType type = sizeBytes % sizeOf(shared.type) == 0 ? shared.type : CellType::UInt8;
        m_trace.buffers.push_back({.name = ptx::sourceName(shared.symbol),
                                   .space = MemorySpace::Shared,
                                   .type = type,
                                   .shape = {sizeBytes / sizeOf(type)},
                                   .initialized = false});
        // Each warp clears its own bit in the scratch of large tiles, and looks at no other.
        m_trace.buffers.back().internal = m_trace.buffers.back().initialized = shared.symbol.starts_with('$');
    }
    return entry->second;
}

std::vector<BufferId> Recorder::sharedBuffers(const Kernel& kernel, const LaunchConfig& config) {
    std::vector<BufferId> shared;
    for (std::size_t variable = 0; variable < kernel.sharedVariables().size(); ++variable)
        shared.push_back(sharedBuffer(kernel, variable, config));
    return shared;
}

void Recorder::adoptMoves(ManualRun played, const Kernel& kernel, const Launch& launch) {
    if (!m_trace.manual || !m_options.moves)
        return;
    ManualRun& manual = *m_trace.manual;
    manual.refusal = std::move(played.refusal);
    if (launch.end == LaunchEnd::Paused) {
        const std::vector<BufferId> shared = sharedBuffers(kernel, launch.config);
        for (LaneGroup& group : played.groups)
            group.buffer =
                Renumbering{.allocations = m_allocations, .shared = shared}.tracedBuffer(group.buffer);
        manual.groups = std::move(played.groups);
        manual.waitingBlocks = played.waitingBlocks;
    }
    if (played.movesMade == 0)
        return;
    manual.movesMade += played.movesMade;
    manual.lastMoveEvent =
        played.lastMoveEvent < launch.eventCount ? launch.firstEvent + played.lastMoveEvent : kNoEvent;
    std::vector<Move>& left = *m_options.moves;
    const Reach lastReach = left[played.movesMade - 1].reach;
    if (lastReach >= Reach::EndOfLaunch)
        m_trace.run.schedule = m_options.schedule.value_or(m_device.info().defaultSchedule);
    left.erase(left.begin(), left.begin() + played.movesMade);
    m_finishesRun = lastReach == Reach::EndOfRun;
}

/// To ask for the end of a run that has ended does no harm.
void Recorder::refuseLeftoverMoves() {
    if (!m_trace.manual || !m_options.moves || m_trace.isPaused())
        return;
    for (const Move& move : *m_options.moves) {
        if (move.reach < Reach::EndOfLaunch) {
            m_trace.manual->refusal = "The run has ended.";
            return;
        }
        ++m_trace.manual->movesMade;
    }
}

std::size_t Recorder::firstSiteOf(const Kernel& kernel, const KernelCall& call) {
    const SourcePosition fallback = kernel.position().line == 0 ? call.launchedAt : SourcePosition();
    const auto [entry, isNew] = m_firstSites.try_emplace({&kernel, fallback}, m_trace.sites.size());
    const std::size_t firstSite = entry->second;
    if (firstSite + kernel.sites().size() > std::numeric_limits<std::uint16_t>::max())
        throw Error("the kernels have over 65,535 instructions to log",
                    "Unroll less, or use the optimized build.");
    for (std::size_t i = 0; isNew && i < kernel.sites().size(); ++i)
        if (Site& site = m_trace.sites.emplace_back(kernel.sites()[i]); site.position.line == 0)
            site.position = fallback;
    return firstSite;
}

Trace Recorder::finish() {
    while (!m_suspended.empty())
        abandon(m_suspended.begin()->first);
    refuseLeftoverMoves();
    readInputs();
    for (const auto& [id, address] : m_addresses)
        if (Buffer& buffer = m_trace.buffers[indexOf(id)]; m_options.keepsContents) {
            buffer.after = read(id);
            // Most inputs end as they began, and are then held once.
            if (buffer.after == buffer.before)
                buffer.after = buffer.before;
        }
    m_summaries.finish(m_trace);
    const bool canBeReplayed = m_trace.hasSummary();
    for (Launch& launch : m_trace.launches)
        if (!canBeReplayed)
            launch.inputs.reset();
    return std::move(m_trace);
}

LaunchEnd Recorder::runPlain(Trace& trace, std::size_t launch) {
    LaunchRequest request = m_launched.at(launch).request;
    request.options.onProgress = {};
    request.mode = LaunchMode::Plain;
    request.options.timeout = m_options.timeout;
    request.options.seed += trace.plainRuns.total + 1;
    const LaunchResult result = m_device.launch(request, m_stop);
    // A kernel that races may simply print less this time, so text counts as lost only if it could not fit.
    Launch& logged = trace.launches[launch];
    if (result.end == LaunchEnd::Finished && logged.excessPrints > 0)
        logged.lostPlainPrints =
            std::max(logged.lostPlainPrints,
                     countLostPrints(m_device, trace.eventsOf(logged), logged.uses(), result.output));
    return result.end;
}

void Recorder::repeatPlain(Trace& trace, std::uint32_t count) {
    if (trace.plainRuns.total == 0 && !isSafeUnlogged(trace))
        return;
    const auto isWrong = [&](BufferId id) {
        return trace.buffer(id).isChecked() && trace.buffer(id).countWrong(read(id)) > 0;
    };
    for (PlainRuns& runs = trace.plainRuns; runs.total < count; ++runs.total) {
        for (const BufferId id : m_allocations)
            m_device.write(addressOf(id), trace.buffer(id).before);
        for (const auto& [launch, made] : m_launched) {
            const LaunchEnd end = runPlain(trace, launch);
            if (end == LaunchEnd::Finished)
                continue;
            // A run that faults is a wrong one, and it spoils a GPU for any further run.
            const std::uint32_t faulted = end == LaunchEnd::Trapped ? 1 : 0;
            runs = {runs.total + faulted, runs.wrong + faulted, faulted == 0};
            return;
        }
        runs.wrong += std::ranges::any_of(m_allocations, isWrong) ? 1 : 0;
    }
}

} // namespace blockscope
