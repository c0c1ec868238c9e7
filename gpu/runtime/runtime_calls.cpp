#include "gpu/runtime/runtime_calls.h"

#include "gpu/device/address_space.h"
#include "gpu/device/kernel.h"
#include "gpu/device/launch_limits.h"
#include "gpu/ptx/passes/link.h"
#include "gpu/ptx/syntax/parser.h"
#include "gpu/runtime/call_failure.h"
#include "gpu/runtime/client/driver_errors.h"
#include "gpu/runtime/device_attributes.h"
#include "gpu/source/thread_synchronization.h"
#include "gpu/support/error.h"
#include "gpu/support/phase_timer.h"
#include "gpu/support/wording.h"

#include <algorithm>
#include <csignal>

namespace blockscope::runtime {
namespace {

constexpr std::uint32_t kMostOperations = 200'000;
constexpr std::size_t kMostRemarks = 20;
constexpr std::size_t kMostFailedCalls = 1000;
/// Host code that polls may have a time limit of its own, after which it tells the kernel to stop.
constexpr std::chrono::duration<double> kLongestPolling{10};
// The values of `cudaLimit`.
constexpr std::int32_t kStackLimit = 0;
constexpr std::int32_t kPrintfLimit = 1;
constexpr std::int32_t kHeapLimit = 2;
constexpr std::int32_t kLastLimit = 6;
constexpr std::uint64_t kLargestPrintfBufferBytes = 1 << 30;

template <typename Call, typename... Others>
constexpr bool kIsOneOf = (std::is_same_v<Call, Others> || ...);

/// The calls that a kernel's fault does not fail, or that first have something else to do.
template <typename Call>
constexpr bool kOutlivesFault =
    kIsOneOf<Call, wire::GetDeviceAddresses, wire::GetAttribute, wire::GetMemoryInfo, wire::ResetDevice,
             wire::LocateNvrtc, wire::AddSource, wire::PlaceText, wire::DescribeArray, wire::RegisterModule,
             wire::RegisterSymbol, wire::LocateVariable, wire::Copy, wire::Free, wire::WaitForDevice,
             wire::WaitForStream, wire::WaitForEvent, wire::Fault, wire::NoteFailure, wire::NoteMapped,
             wire::QueueHostFunction, wire::Advance, wire::BeginHostFunction, wire::EndHostFunction,
             wire::NoteUnguarded, wire::StopAsUnsupported>;

std::string textOf(const Bytes& bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

std::string atPlace(const SourcePosition& position) {
    return position.line == 0 ? "" : " at " + position.file + ":" + std::to_string(position.line);
}

std::map<std::int32_t, std::uint64_t> defaultLimitsOf(const DeviceInfo& device) {
    return {{kStackLimit, kDefaultStackLimitBytes},
            {kPrintfLimit, device.printfBufferBytes},
            {kHeapLimit, KernelRoom().heapBytes}};
}

wire::Status statusOfRefusal(LimitKind kind) {
    constexpr std::array kStatuses{wire::Status::InvalidConfiguration, wire::Status::InvalidValue,
                                   wire::Status::LaunchOutOfResources,
                                   wire::Status::CooperativeLaunchTooLarge};
    return kStatuses.at(indexOf(kind));
}

} // namespace

RuntimeCalls::RuntimeCalls(CompiledProgram& program, Device& device, const LaunchOptions& options,
                           std::stop_token stop)
    : m_program(program), m_stop(std::move(stop)), m_recorder(device, options, m_stop),
      m_deadline(std::chrono::steady_clock::now() +
                 std::chrono::duration_cast<std::chrono::steady_clock::duration>(options.timeout)),
      m_limits(defaultLimitsOf(device.info())),
      m_longestPolling(std::min(kLongestPolling, options.timeout / 2)) {
    m_recorder.setSources(program.built().sources);
    if (program.built().isScript() || namesOtherThreadSynchronization(program.built().sources))
        m_order.allowUnseenThreadOrder();
}

template <typename Call>
void RuntimeCalls::dispatch(const wire::Request& request) {
    if (!kOutlivesFault<Call>)
        requireNoStickyError();
    const auto call = readAs<Call>(request.call);
    if constexpr (std::is_void_v<decltype(carryOut(call))>) {
        carryOut(call);
    } else {
        const typename Call::Answer answer = carryOut(call);
        std::memcpy(m_response.reply.answer.data(), &answer, sizeof answer);
    }
}

void RuntimeCalls::dispatchAny(const wire::Request& request) {
    static constexpr auto kDispatchers = []<typename... Call>(std::tuple<Call...>*) {
        return std::array{&RuntimeCalls::dispatch<Call>...};
    }(static_cast<wire::Calls*>(nullptr));
    (this->*kDispatchers[request.number])(request);
}

std::optional<Response> RuntimeCalls::respond(const wire::Request& request, Bytes payload) {
    if (request.number >= std::tuple_size_v<wire::Calls>)
        throw Error("the program has damaged its link to Blockscope",
                    "Look for a stray write in its host code.");
    m_site = {{request.function.begin(), std::ranges::find(request.function, '\0')}};
    if (!m_site.function.empty() || request.number == wire::numberOf<wire::Fault>())
        m_site.stack = m_program.positionsOf({request.stack.begin(), std::ranges::find(request.stack, 0)});
    m_payload = std::move(payload);
    m_response = {};
    try {
        requireRoomInTrace();
        serve(request);
    } catch (const CallFailure& failure) {
        m_response.reply.status = failure.status();
        m_response.payload.clear();
        noteFailure(failure.status(), failure.what());
    } catch (const Error& error) {
        throw Error((m_site.function.empty() ? "Loading the kernels" : m_site.function) +
                        atPlace(m_site.position()) + " could not be carried out",
                    error.cause(), error.nextStep());
    }
    m_response.guards = m_memory.takeGuardChanges();
    m_response.reply.isFollowed = m_memory.followsHost();
    m_response.reply.hasPagesToClose = m_memory.hasPagesToClose();
    return m_canGoOn ? std::optional(std::move(m_response)) : std::nullopt;
}

void RuntimeCalls::requireRoomInTrace() const {
    if (m_order.issuedCount() >= kMostOperations)
        throw Error("the program has made " + withThousands(kMostOperations) +
                        " launches and copies, which is all that a trace holds",
                    "Give it fewer rounds.");
}

void RuntimeCalls::requireNoStickyError() const {
    if (m_stickyError != wire::Status::Success)
        throw CallFailure(m_stickyError, "");
}

void RuntimeCalls::handOverOutput() {
    m_response.output = m_recorder.trace().output.substr(m_handedOverBytes);
    m_handedOverBytes += m_response.output.size();
    m_response.errorOutput = std::exchange(m_assertions, {});
}

void RuntimeCalls::endWait() {
    handOverOutput();
    requireNoStickyError();
}

void RuntimeCalls::waitForDevice() {
    if (!m_queues.isEmpty())
        throw CallFailure(wire::Status::NotReady, "");
    m_order.waitForDevice();
}

void RuntimeCalls::remark(const std::string& sentence) {
    if (m_remarks.size() < kMostRemarks && std::ranges::count(m_remarks, sentence) == 0)
        m_remarks.push_back(sentence);
}

void RuntimeCalls::noteFailure(wire::Status status, const std::string& reason) {
    noteFailure(m_site, wire::errorNameFor(m_site.function, static_cast<std::int32_t>(status)), reason);
}

void RuntimeCalls::noteFailure(const CallSite& site, const std::string& error, const std::string& reason) {
    if (reason.empty() || site.function.empty())
        return;
    FailedCall failed{
        site.function, site.position(), error, reason, 1, static_cast<std::uint32_t>(launchCount())};
    const auto same = std::ranges::find_if(m_failedCalls, [&](const FailedCall& other) {
        return other.position == failed.position && other.function == failed.function &&
               other.error == failed.error;
    });
    if (same != m_failedCalls.end())
        ++same->count;
    else if (m_failedCalls.size() < kMostFailedCalls)
        m_failedCalls.push_back(std::move(failed));
}

void RuntimeCalls::carryOut(const wire::NoteFailure& call) {
    noteFailure(call.status, textOf(m_payload));
}

void RuntimeCalls::carryOut(const wire::StopAsUnsupported& /*call*/) {
    const std::string text = textOf(m_payload);
    const std::size_t end = text.find('\0');
    throw Error(text.substr(0, end), text.substr(end + 1));
}

wire::Range RuntimeCalls::carryOut(const wire::GetDeviceAddresses& /*call*/) {
    return {m_recorder.device().addressSpace().base(), AddressSpace::kSpanBytes};
}

wire::GetMemoryInfo::Answer RuntimeCalls::carryOut(const wire::GetMemoryInfo& /*call*/) {
    const DeviceInfo& info = m_recorder.device().info();
    const auto name = std::as_bytes(std::span(info.title));
    m_response.payload.assign(name.begin(), name.end());
    return {m_memory.freeBytes(), info.memoryBytes};
}

std::int32_t RuntimeCalls::carryOut(const wire::GetAttribute& call) {
    return deviceAttribute(m_recorder.device().info(), call.attribute);
}

std::uint64_t RuntimeCalls::carryOut(const wire::UseLimit& call) {
    if (call.limit < 0 || call.limit > kLastLimit)
        throw CallFailure(wire::Status::InvalidValue, "there is no such limit");
    if (call.sets)
        m_limits[call.limit] = call.value;
    // A frame holds whole virtual registers, and so is larger than the one that ptxas makes.
    m_kernels.setRoom({2 * m_limits[kStackLimit], m_limits[kHeapLimit], m_limits[kStackLimit]});
    if (call.sets && call.limit == kPrintfLimit)
        m_recorder.setPrintfBufferBytes(
            std::clamp<std::uint64_t>(call.value, pageBytes(), kLargestPrintfBufferBytes));
    return m_limits[call.limit];
}

void RuntimeCalls::carryOut(const wire::ResetDevice& /*call*/) {
    waitForDevice();
    m_stickyError = wire::Status::Success;
    m_order.reset();
    endWait();
    m_limits.clear();
    for (const auto& [limit, value] : defaultLimitsOf(m_recorder.device().info()))
        carryOut(wire::UseLimit{limit, true, value});
    m_kernels.reset();
    m_memory.reset();
}

wire::Module RuntimeCalls::carryOut(const wire::RegisterModule& /*call*/) {
    return m_kernels.addModule(textOf(m_payload));
}

void RuntimeCalls::carryOut(const wire::RegisterSymbol& call) {
    m_kernels.addSymbol(call, ptx::linkedName(textOf(m_payload)));
}

void RuntimeCalls::carryOut(const wire::GetParameters& call) {
    const std::vector<std::uint32_t> sizes = m_kernels.parameterSizes(call.kernel);
    const auto bytes = std::as_bytes(std::span(sizes));
    m_response.payload.assign(bytes.begin(), bytes.end());
}

void RuntimeCalls::noteUses(const KernelCall& call, const Kernel& kernel) {
    for (std::size_t i = 0; i < call.arguments.size(); ++i)
        if (const auto place = call.arguments[i].size() == sizeof(wire::Address)
                                   ? m_recorder.locate(readAs<wire::Address>(call.arguments[i]))
                                   : std::nullopt)
            if (m_knownUses.emplace(place->buffer, call.kernel, i).second)
                m_origins.uses.push_back({place->buffer,
                                          call.kernel.substr(0, call.kernel.find(ptx::kFileMark)), i,
                                          kernel.position()});
}

void RuntimeCalls::carryOut(const wire::Launch& launch) {
    KernelCall call = m_kernels.callFor(launch, m_payload);
    const std::shared_ptr<const Kernel> kernel = m_recorder.kernelOf(call);
    const auto findLimit = [&] {
        return diagnoseLaunch(m_recorder.device(), m_recorder.uncheckedRequestFor(call));
    };
    if (launch.isTrial && !findLimit())
        return;
    call.launchedAt = m_site.position();
    call.place = m_order.issue(launch.stream);
    call.clock = &m_order.clockOf(*call.place);
    noteUses(call, *kernel);
    if (m_queues.holdsUp(*call.place) && !findLimit()) {
        m_deviceLaunches.requireNoChildren(call);
        return m_queues.add(*call.place, [this, call, kernel] { start(call, *kernel); });
    }
    start(call, *kernel);
    if (m_recorder.trace().launches.back().end == LaunchEnd::Refused)
        throw CallFailure(statusOfRefusal(findLimit().value_or(BrokenLimit()).kind), "");
    if (m_canGoOn && m_stickyError == wire::Status::Success)
        m_deviceLaunches.runChildren(call, launch.stream);
}

bool RuntimeCalls::startChild(const KernelCall& call) {
    requireRoomInTrace();
    const std::shared_ptr<const Kernel> kernel = m_recorder.kernelOf(call);
    noteUses(call, *kernel);
    start(call, *kernel);
    return m_canGoOn && m_stickyError == wire::Status::Success;
}

wire::Allocation RuntimeCalls::carryOut(const wire::Free& call) {
    if (call.waits && call.begin != 0 && !m_memory.isFromPool(call.begin)) {
        waitForDevice();
        endWait();
    }
    requireNoStickyError();
    return m_memory.free(call, m_site);
}

void RuntimeCalls::carryOut(const wire::Copy& call) {
    if (call.rowBytes == 0 || call.rows == 0)
        return;
    if (m_stickyError != wire::Status::Success)
        carryOut(wire::WaitForDevice{});
    if (m_memory.copy(call, m_site))
        endWait();
}

void RuntimeCalls::carryOut(const wire::Fill& call) {
    if (call.rowBytes > 0 && call.rows > 0)
        m_memory.fill(call, m_site);
}

void RuntimeCalls::carryOut(const wire::WaitForDevice& /*call*/) {
    waitForDevice();
    endWait();
}

void RuntimeCalls::carryOut(const wire::WaitForStream& call) {
    m_queues.requireEnded(call.stream);
    m_order.waitFor(call.stream);
    endWait();
}

void RuntimeCalls::carryOut(const wire::WaitForEvent& call) {
    m_queues.requireEnded(call.event);
    m_order.waitFor(call.event);
    endWait();
}

float RuntimeCalls::carryOut(const wire::GetElapsedMs& call) {
    m_queues.requireEnded(call.start);
    m_queues.requireEnded(call.end);
    const float elapsedMs = m_order.elapsedMs(call.start, call.end);
    if (!m_order.hasHappened(call.start) || !m_order.hasHappened(call.end))
        remark(m_site.function + atPlace(m_site.position()) +
               " does not wait for its events, so on a GPU it may fail with cudaErrorNotReady. Call "
               "cudaEventSynchronize first.");
    return elapsedMs;
}

bool RuntimeCalls::carryOut(const wire::QueueHostFunction& call) {
    const StreamPlace place = m_order.issueWithoutBytes(call.stream);
    const bool isReady = !m_queues.holdsUp(place);
    m_queues.addHostFunction(place, call.function);
    return isReady;
}

wire::BeginHostFunction::Answer RuntimeCalls::carryOut(const wire::BeginHostFunction& /*call*/) {
    const auto ready = m_queues.beginHostFunction();
    if (!ready)
        throw CallFailure(wire::Status::NotReady, "");
    m_order.beginHostFunction(ready->second);
    m_memory.setHostFunctionRuns(true);
    handOverOutput();
    return {ready->first, m_stickyError};
}

void RuntimeCalls::carryOut(const wire::EndHostFunction& /*call*/) {
    m_memory.setHostFunctionRuns(false);
    if (const std::optional<StreamPlace> place = m_queues.endHostFunction())
        if (HostFunctionEnd end = m_order.endOfHostFunction(*place);
            m_memory.followsHost() || !end.after.empty())
            m_hostFunctionEnds.push_back(std::move(end));
}

void RuntimeCalls::carryOut(const wire::NoteUnguarded& /*call*/) {
    m_memory.noteUnchecked(
        "Host code's accesses to some memory from cudaHostRegister were not checked against "
        "the device's, since it shares pages with other data. Register whole pages from "
        "aligned_alloc, or use cudaMallocHost.");
}

wire::Fault::Answer RuntimeCalls::carryOut(const wire::Fault& fault) {
    const wire::Fault::Answer answer = m_memory.resolveFault(fault, m_site);
    if (!answer.mayRetry)
        m_hostFault = {fault, m_site.position(), m_recorder.locate(fault.address)};
    return answer;
}

std::string RuntimeCalls::describeCrash(const Trace& trace, int signal) const {
    const char* const abbreviation = sigabbrev_np(signal);
    std::string text =
        abbreviation == nullptr ? "signal " + std::to_string(signal) : std::string("SIG") + abbreviation;
    if (signal != SIGSEGV || !m_hostFault)
        return text;
    text += std::string(": host code") + atPlace(m_hostFault->position) +
            (m_hostFault->fault.writes ? " wrote " : " read ");
    if (!m_hostFault->place)
        return text + (m_hostFault->fault.address < pageBytes() ? "through a null pointer"
                                                                : "memory that it does not have");
    const Buffer& buffer = trace.buffer(m_hostFault->place->buffer);
    if (buffer.freedAfterLaunches)
        return text + buffer.name + ", which it had freed";
    if (m_hostFault->place->offsetBytes >= buffer.sizeBytes())
        return text + "past the end of " + buffer.name;
    return text + buffer.name + ", which is device memory and needs cudaMemcpy";
}

Trace RuntimeCalls::finish(ProgramRun run, std::string output) {
    m_memory.moveInto(run);
    run.childLaunches = m_deviceLaunches.take();
    run.hostFunctionEnds = std::move(m_hostFunctionEnds);
    Trace trace = m_recorder.finish();
    const std::string unseen = trace.output.substr(m_handedOverBytes);
    // A program that was cut off between two calls might yet have waited for it.
    if (run.end == ProgramEnd::Stopped || (run.end == ProgramEnd::TimedOut && !run.detail.empty()))
        output += unseen;
    else if (!unseen.empty())
        m_remarks.emplace_back("Some of what the kernels printed is missing, as it would be on a GPU: the "
                               "program ended without waiting for them. Call cudaDeviceSynchronize() first.");
    trace.output = std::move(output);
    trace.ptx = m_program.ptx();
    run.remarks.insert(run.remarks.begin(), m_remarks.begin(), m_remarks.end());
    run.kernelSources = m_kernels.sourceNames();
    run.failedCalls = std::move(m_failedCalls);
    ProgramRun& kept = trace.program.emplace(std::move(run));
    for (const LaunchSample& sample : m_recorder.samples())
        m_origins.samples[sample.launch] = sample.events;
    timed("naming", [&] { describeBuffers(trace, m_origins); });
    layOutMatrices(trace);
    if (kept.end == ProgramEnd::Crashed)
        kept.detail = describeCrash(trace, kept.status);
    return trace;
}

} // namespace blockscope::runtime
