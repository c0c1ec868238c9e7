#include "gpu/device/recorder.h"

#include "gpu/device/address_space.h"
#include "gpu/device/kernel.h"
#include "gpu/device/launch_limits.h"
#include "gpu/device/lost_prints.h"
#include "gpu/ptx/flatten.h"
#include "gpu/ptx/function_pointers.h"
#include "gpu/ptx/names.h"
#include "gpu/support/error.h"
#include "gpu/support/wording.h"

#include <algorithm>

namespace blockscope {
namespace {

/// Idle ticks drawn between two launches. Launch latency is the logger's, not the program's.
constexpr std::uint64_t kTicksBetweenLaunches = 2;

Buffer describeVariable(const ptx::Variable& variable) {
    const auto type = ptx::Type::named(variable.type).value_or(ptx::Type{.bits = 8});
    // An array comes as bytes, and its alignment is all that is left of its element type.
    const bool isWords = type.bits == 8 && variable.alignmentBytes() >= 4 && variable.sizeBytes() % 4 == 0;
    Buffer buffer{.name = ptx::sourceName(variable.name),
                  .type = isWords ? CellType::Int32 : cellTypeOf(type)};
    buffer.shape = {variable.sizeBytes() / sizeOf(buffer.type)};
    buffer.internal = variable.name.starts_with('$') || variable.name.starts_with("__");
    return buffer;
}

/// Why a set-up or reference kernel cannot be trusted, if so.
std::optional<std::string> findUntracedFault(const LaunchResult& result, const Kernel& kernel) {
    if (const auto bad = std::ranges::find_if(result.events, &Event::wasSkipped); bad != result.events.end())
        return "makes an access that is out of bounds or misaligned, at line " +
               std::to_string(kernel.site(bad->site).position.line);
    if (result.end == LaunchEnd::Finished)
        return std::nullopt;
    return "ended as " + std::string(nameOf(result.end)) +
           (result.detail.empty() ? "" : ": " + result.detail);
}

bool isSafeUnlogged(const Trace& trace) {
    const auto ended = [](const Launch& launch) {
        return launch.end == LaunchEnd::Finished || launch.end == LaunchEnd::Refused;
    };
    return std::ranges::all_of(trace.launches, ended) &&
           std::ranges::none_of(trace.events, &Event::wasSkipped);
}

} // namespace

Recorder::Recorder(Device& device, std::shared_ptr<const ptx::Module> module, const LaunchOptions& options,
                   std::stop_token stop)
    : m_device(device), m_module(std::move(module)), m_options(options), m_stop(std::move(stop)) {
    m_device.freeAll();
    m_options.maxEvents = std::min<std::uint64_t>(m_options.maxEvents, kNoEvent);
    const DeviceInfo& info = device.info();
    m_trace.run = {.backend = info.backend,
                   .device = info.id,
                   .deviceTitle = info.title,
                   .smCount = info.smCount,
                   .build = options.build,
                   .seed = options.seed,
                   .timerTick = device.timerTick()};
    if (info.backend == Backend::Simulator)
        m_trace.run.schedule = options.schedule.value_or(info.defaultSchedule);
    else
        m_trace.run.jitterNs = options.jitterNs;
}

BufferId Recorder::allocate(Buffer description) {
    const auto id = static_cast<BufferId>(m_trace.buffers.size());
    m_addresses[id] = m_device.allocate(description.sizeBytes());
    m_allocations.push_back(id);
    m_trace.buffers.push_back(std::move(description));
    return id;
}

DevicePointer Recorder::addressOf(BufferId buffer) const {
    return m_addresses.at(buffer);
}

void Recorder::write(BufferId buffer, std::span<const std::byte> contents) {
    m_device.write(addressOf(buffer), contents);
}

Bytes Recorder::read(BufferId buffer) {
    const AddressSpace& space = m_device.addressSpace();
    Bytes contents(space.sizes()[space.locateRange(addressOf(buffer), 0).allocation]);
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

std::uint64_t Recorder::addressOfSymbol(const std::string& name) {
    if (const ptx::Function* function = m_module->findFunction(name))
        return ptx::pointerTo(*m_module, *function);
    if (const ptx::Variable* variable = m_module->findVariable(name))
        return indexOf(addressOfVariable(*variable));
    throw Error("'" + name + "' is not declared", "Check that ptxas accepts this PTX.");
}

DevicePointer Recorder::addressOfVariable(const ptx::Variable& variable) {
    if (const auto known = m_variables.find(variable.name); known != m_variables.end())
        return known->second;
    const BufferId buffer = allocate(describeVariable(variable));
    m_variables[variable.name] = addressOf(buffer);
    const std::size_t elementBytes =
        std::min<std::size_t>(8, ptx::Type::named(variable.type).value_or(ptx::Type{.bits = 8}).sizeBytes());
    Bytes contents;
    for (const ptx::Operand& value : variable.initializer) {
        auto bits = static_cast<std::uint64_t>(value.number);
        if (value.kind == ptx::Operand::Kind::Float64 && elementBytes == 4)
            bits = std::bit_cast<std::uint32_t>(static_cast<float>(std::bit_cast<double>(bits)));
        if (value.kind == ptx::Operand::Kind::Name)
            bits += addressOfSymbol(value.name);
        if (!value.items.empty() && value.items.front().number != 0)
            bits >>= std::countr_zero(static_cast<std::uint64_t>(value.items.front().number));
        const Bytes bytes = bytesOf(bits);
        contents.insert(contents.end(), bytes.begin(),
                        bytes.begin() + static_cast<std::ptrdiff_t>(elementBytes));
    }
    write(buffer, contents);
    return addressOf(buffer);
}

Recorder::LoadedKernel& Recorder::load(const KernelCall& call) {
    LoadedKernel& loaded = m_kernels[{call.kernel, call.config.cooperative}];
    if (loaded.kernel)
        return loaded;
    ptx::Bindings bindings{
        [this](const ptx::Variable& variable) { return indexOf(addressOfVariable(variable)); }};
    // Grid sync counts arrivals in the second word of a workspace, which every sync leaves ready for the
    // next.
    if (call.config.cooperative)
        bindings.gridWorkspace = bindings.addressOf(
            {.space = ptx::Space::Global, .type = "u32", .name = "$grid_barrier", .dimensions = {2}});
    loaded.kernel =
        std::make_shared<Kernel>(ptx::flatten(*m_module, ptx::findKernel(*m_module, call.kernel), bindings));
    return loaded;
}

std::vector<std::size_t> Recorder::parameterSizes(const std::string& kernel) {
    std::vector<std::size_t> sizes;
    for (const ptx::Variable& parameter : ptx::findKernel(*m_module, kernel).parameters)
        sizes.push_back(parameter.sizeBytes());
    return sizes;
}

std::uint32_t Recorder::residentBlocks(const KernelCall& call) {
    return m_device.residentBlocks(
        {.kernel = load(call).kernel, .config = call.config, .options = m_options});
}

LaunchRequest Recorder::requestFor(const KernelCall& call, LaunchMode mode) {
    const std::vector<std::size_t> sizes = parameterSizes(call.kernel);
    if (!std::ranges::equal(sizes, call.arguments, {}, {}, &Bytes::size))
        throw Error("the arguments do not match the " +
                        counted(static_cast<std::int64_t>(sizes.size()), "parameter") + " of " + call.kernel,
                    "Give one argument of the right type for each parameter.");
    if (static_cast<double>(call.config.grid.count()) * static_cast<double>(call.config.block.count()) >
            kNoEvent &&
        call.config.block.count() <= m_device.info().threadsPerBlock)
        throw Error("the launch of " + call.kernel + " has over 4 billion threads", "Use a smaller grid.");
    if (m_stop.stop_requested())
        throw Cancelled();
    return {load(call).kernel, call.config, call.arguments, mode, m_options};
}

void Recorder::runUntraced(const KernelCall& call) {
    const LaunchRequest request = requestFor(call, LaunchMode::Checked);
    if (const auto limit = findBrokenLimit(m_device, request))
        throw Error(call.kernel + " cannot be launched: " + *limit,
                    "Give this set-up or reference kernel a smaller launch.");
    if (const auto fault = findUntracedFault(m_device.launch(request, m_stop), *request.kernel))
        throw Error(call.kernel + " " + *fault,
                    "Mend this set-up or reference kernel, or allow it more time with --timeout.");
}

/// Also covers the variables that a later kernel is the first to use.
void Recorder::readInputs() {
    for (; m_inputsRead < m_allocations.size(); ++m_inputsRead) {
        const BufferId id = m_allocations[m_inputsRead];
        m_trace.buffers[indexOf(id)].before = read(id);
    }
}

bool Recorder::runLogged(const KernelCall& call) {
    LaunchRequest request = requestFor(call, LaunchMode::Logged);
    request.options.maxEvents -= m_trace.events.size();
    request.options.timeout -= m_elapsed;
    request.options.seed += m_trace.launches.size() * 0x9e3779b97f4a7c15;
    readInputs();
    const Kernel& kernel = *request.kernel;
    Launch launch{.kernel = kernel.name(),
                  .file = kernel.position().file,
                  .line = kernel.position().line,
                  .config = call.config,
                  .firstEvent = static_cast<EventIndex>(m_trace.events.size())};
    LaunchResult result;
    if (const auto limit = findBrokenLimit(m_device, request)) {
        result = {.end = LaunchEnd::Refused, .detail = *limit};
    } else {
        launch.residentBlocks = m_device.residentBlocks(request);
        result = m_device.launch(request, m_stop);
        m_elapsed += result.elapsed;
        m_launched[m_trace.launches.size()] = request;
    }
    launch.end = result.end;
    launch.detail = result.end == LaunchEnd::Trapped ? assertionOf(result) : result.detail;
    launch.eventCount = static_cast<std::uint32_t>(result.events.size());
    launch.droppedEvents = result.droppedEvents;
    launch.lostPrints = result.lostPrints;
    if (kernel.prints()) {
        const auto prints =
            static_cast<std::uint64_t>(std::ranges::count(result.events, EventKind::Print, &Event::kind));
        const std::uint64_t room =
            m_options.printfBufferBytes.value_or(m_device.info().printfBufferBytes) / kPrintfRecordBytes;
        launch.excessPrints = prints - std::min(prints, room);
    }
    m_trace.launches.push_back(launch);
    m_trace.output += result.output;
    adoptEvents(std::move(result.events), load(call), call.config);
    return launch.end == LaunchEnd::Finished || launch.end == LaunchEnd::Refused;
}

/// The text of the assertion that failed; a `Trap` event holds its address.
std::string Recorder::assertionOf(const LaunchResult& result) {
    const auto trap = std::ranges::find(result.events, EventKind::Trap, &Event::kind);
    if (trap == result.events.end())
        return result.detail;
    return readString(m_device, trap->value).value_or("");
}

BufferId Recorder::sharedBuffer(const Kernel& kernel, std::size_t variable, const LaunchConfig& config) {
    const SharedVariable& shared = kernel.sharedVariables()[variable];
    const std::size_t sizeBytes = shared.sizeBytes(config);
    const auto [entry, isNew] = m_sharedBuffers.try_emplace({shared.symbol, sizeBytes},
                                                            static_cast<BufferId>(m_trace.buffers.size()));
    if (isNew) {
        const CellType type = sizeBytes % sizeOf(shared.type) == 0 ? shared.type : CellType::UInt8;
        m_trace.buffers.push_back({.name = ptx::sourceName(shared.symbol),
                                   .space = MemorySpace::Shared,
                                   .type = type,
                                   .shape = {sizeBytes / sizeOf(type)},
                                   .initialized = false});
    }
    return entry->second;
}

void Recorder::adoptEvents(std::vector<Event> events, LoadedKernel& loaded, const LaunchConfig& config) {
    if (events.empty())
        return;
    const Kernel& kernel = *loaded.kernel;
    if (!loaded.firstSite) {
        loaded.firstSite = m_trace.sites.size();
        m_trace.sites.insert(m_trace.sites.end(), kernel.sites().begin(), kernel.sites().end());
        if (m_trace.sites.size() > std::numeric_limits<std::uint16_t>::max())
            throw Error("the kernels have over 65,535 instructions to log",
                        "Unroll less, or use the optimized build.");
    }
    std::vector<BufferId> shared;
    for (std::size_t variable = 0; variable < kernel.sharedVariables().size(); ++variable)
        shared.push_back(sharedBuffer(kernel, variable, config));
    std::uint64_t lastTime = m_nextTime;
    for (Event& event : events) {
        event.site = static_cast<SiteId>(*loaded.firstSite + indexOf(event.site));
        event.time += m_nextTime;
        lastTime = std::max(lastTime, event.time);
        if (const std::size_t number = indexOf(event.buffer); event.buffer != kNoBuffer)
            event.buffer = number >= kFirstSharedBuffer ? shared.at(number - kFirstSharedBuffer)
                                                        : m_allocations.at(number);
    }
    m_nextTime = lastTime + kTicksBetweenLaunches * m_trace.run.timerTick;
    if (m_trace.events.empty())
        m_trace.events = std::move(events);
    else
        m_trace.events.insert(m_trace.events.end(), events.begin(), events.end());
}

Trace Recorder::finish() {
    readInputs();
    for (const BufferId id : m_allocations)
        m_trace.buffers[indexOf(id)].after = read(id);
    return std::move(m_trace);
}

LaunchEnd Recorder::runPlain(Trace& trace, std::size_t launch) {
    LaunchRequest request = m_launched.at(launch);
    request.mode = LaunchMode::Plain;
    request.options.timeout = m_options.timeout;
    request.options.seed += trace.plainRuns.total + 1;
    const LaunchResult result = m_device.launch(request, m_stop);
    // A kernel that races may simply print less this time, so text counts as lost only if it could not fit.
    Launch& logged = trace.launches[launch];
    if (result.end == LaunchEnd::Finished && logged.excessPrints > 0)
        logged.lostPlainPrints = std::max(logged.lostPlainPrints,
                                          countLostPrints(m_device, trace.eventsOf(logged), result.output));
    return result.end;
}

void Recorder::repeatPlain(Trace& trace, std::uint32_t count) {
    if (!isSafeUnlogged(trace))
        return;
    const auto isWrong = [&](BufferId id) {
        return trace.buffer(id).isChecked() && trace.buffer(id).countWrong(read(id)) > 0;
    };
    for (PlainRuns& runs = trace.plainRuns; runs.total < count; ++runs.total) {
        for (const BufferId id : m_allocations)
            write(id, trace.buffer(id).before);
        for (const auto& [launch, request] : m_launched) {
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
