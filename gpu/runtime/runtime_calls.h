#pragma once

#include "gpu/record/launch_hook.h"
#include "gpu/runtime/device_launches.h"
#include "gpu/runtime/libraries/blas.h"
#include "gpu/runtime/libraries/random_generators.h"
#include "gpu/runtime/library_operands.h"
#include "gpu/runtime/program_kernels.h"
#include "gpu/runtime/program_textures.h"

namespace blockscope::runtime {

/// A reply and all that follows it on the wire.
struct Response {
    wire::Reply reply;
    Bytes payload;
    std::string output;
    std::string errorOutput;
    std::vector<wire::Guard> guards;
};

/// The CUDA runtime as one run of a program sees it: it carries out each call on a device, at once
/// unless `StreamQueues` holds it up.
class RuntimeCalls {
public:
    RuntimeCalls(CompiledProgram& program, Device& device, const LaunchOptions& options,
                 std::stop_token stop);

    [[nodiscard]] ProgramLink& link() { return m_memory.link(); }

    /// Empty if the program cannot go on: a launch hung or met a limit. Throws `Cancelled`, `ProgramGone`, or
    /// `Error` for what Blockscope cannot do; `finish` then still gives the trace so far.
    [[nodiscard]] std::optional<Response> respond(const wire::Request& request, Bytes payload);
    /// When the time limit of the options is reached.
    [[nodiscard]] std::chrono::steady_clock::time_point deadline() const { return m_deadline; }
    [[nodiscard]] std::size_t launchCount() const { return m_recorder.trace().launches.size(); }
    void setAfterLaunch(LaunchHook hook) { m_afterLaunch = std::move(hook); }

    /// Call it once the program has ended or met the time limit, to end the launches that are suspended.
    void endLaunches(const ProgramRun& run);
    /// `run` says how the program ended, and `output` is what it printed.
    [[nodiscard]] Trace finish(ProgramRun run, std::string output);

private:
    template <typename Call>
    void dispatch(const wire::Request& request);
    void dispatchAny(const wire::Request& request);

    wire::Range carryOut(const wire::GetDeviceAddresses& call);
    wire::GetMemoryInfo::Answer carryOut(const wire::GetMemoryInfo& call);
    std::int32_t carryOut(const wire::GetAttribute& call);
    std::uint64_t carryOut(const wire::UseLimit& call);
    void carryOut(const wire::ResetDevice& call);
    wire::Module carryOut(const wire::RegisterModule& call);
    void carryOut(const wire::RegisterSymbol& call);
    void carryOut(const wire::ListSymbols& call);
    bool carryOut(const wire::LocateNvrtc& call);
    std::uint32_t carryOut(const wire::AddSource& call);
    void carryOut(const wire::PlaceText& call);
    void carryOut(const wire::DescribeArray& call);
    void carryOut(const wire::GetParameters& call);
    void carryOut(const wire::Launch& launch);
    wire::Allocation carryOut(const wire::Free& call);
    void carryOut(const wire::Copy& call);
    void carryOut(const wire::Fill& call);
    void carryOut(const wire::WaitForDevice& call);
    void carryOut(const wire::WaitForStream& call);
    void carryOut(const wire::WaitForEvent& call);
    float carryOut(const wire::GetElapsedMs& call);
    wire::Fault::Answer carryOut(const wire::Fault& fault);
    bool carryOut(const wire::QueueHostFunction& call);
    wire::BeginHostFunction::Answer carryOut(const wire::BeginHostFunction& call);
    void carryOut(const wire::EndHostFunction& call);
    void carryOut(const wire::Advance& /*call*/) { m_queues.nudge(false); }
    void carryOut(const wire::NoteUnguarded& call);
    void carryOut(const wire::NoteFailure& call);
    void carryOut(const wire::StopAsUnsupported& call);
    auto carryOut(const wire::LocateVariable& call) { return m_kernels.locateVariable(call.hostAddress); }
    auto carryOut(const wire::DescribeKernel& call) { return m_kernels.describe(call.kernel); }
    auto carryOut(const wire::AllowDynamicShared& call) { m_kernels.allowDynamicShared(call); }
    auto carryOut(const wire::GetBlocksPerSm& call) { return m_kernels.blocksPerSm(call); }
    auto carryOut(const wire::Allocate& call) { return m_memory.allocate(call, m_site); }
    auto carryOut(const wire::CreateTexture& call) { return m_textures.create(call, m_payload); }
    auto carryOut(const wire::DestroyTexture& call) { m_textures.destroy(call.object); }
    auto carryOut(const wire::NoteMapped& call) { m_memory.noteMapped(call.begin); }
    auto carryOut(const wire::DescribePointer& call) { return m_memory.describe(call.address); }
    auto carryOut(const wire::CreateStream& call) { return m_order.createStream(call); }
    auto carryOut(const wire::CreateBranch& call) { return m_order.createBranch({call.graph, call.branch}); }
    auto carryOut(const wire::UseGraphMemory& call) { m_memory.useGraphMemory(call, m_site); }
    auto carryOut(const wire::DescribeStream& call) { return m_order.describe(call.stream); }
    auto carryOut(const wire::DestroyStream& call) { m_order.destroy(call.stream); }
    auto carryOut(const wire::CreateEvent& call) { return m_order.createEvent(call.isTimed); }
    auto carryOut(const wire::DestroyEvent& call) { m_order.destroy(call.event); }
    auto carryOut(const wire::RecordEvent& call) {
        m_order.record(call.event, call.stream, m_site.position());
    }
    auto carryOut(const wire::JoinStreams& /*call*/) { m_order.joinStreams(); }
    auto carryOut(const wire::MakeStreamWait& call) { m_order.makeWait(call.stream, call.event); }

    std::uint64_t carryOut(const wire::RunBlas& run);
    std::uint32_t carryOut(const wire::ReadCondition& call);
    wire::UseGenerator::Answer carryOut(const wire::UseGenerator& call);
    void carryOut(const wire::NoteLibraryFailure& call);
    /// Returns the bits of a result for the host.
    std::uint64_t runBlas(wire::BlasCall call, const CallSite& site, const StreamPlace& place);
    void compute(BlasProblem& problem);
    /// False if the call must be skipped. A pointer that is not the device's is a fault, as in a kernel.
    bool acceptOperands(const LibraryOperands& operands, const CallSite& site);

    /// How a call depends on work that is held up.
    enum class Waiting : std::uint8_t { No, Polls, Blocks };

    void start(const KernelCall& call, const Kernel& kernel);
    /// Starts a launch that a kernel made. Returns false if no other can follow.
    bool startChild(const KernelCall& call);
    void requireRoomInTrace() const;
    void resume(std::uint32_t launch, std::optional<std::uint32_t> patience);
    /// `kernel` is null if the launch was resumed.
    void noteRun(std::uint32_t launch, const Kernel* kernel, bool canGoOn);
    /// Carries out the call, and around it the work that can go on.
    void serve(const wire::Request& request);
    /// The host has done nothing but wait in this call. Lets launches go on, or else finds that they hang.
    void noteIdleHost(const wire::Caller& caller, Waiting waiting);
    /// `cause` is a sentence on why no write can come.
    void hang(const std::string& cause);
    void abandonLaunches();
    void waitForDevice();
    void handOverOutput();
    /// What a wait by the host does besides: it gets what the kernels printed, and learns of their faults.
    void endWait();
    void requireNoStickyError() const;
    void noteUses(const KernelCall& call, const Kernel& kernel);
    /// An empty `reason` says that another finding tells the user.
    void noteFailure(wire::Status status, const std::string& reason);
    void noteFailure(const CallSite& site, const std::string& error, const std::string& reason);
    void remark(const std::string& sentence);
    [[nodiscard]] std::string describeCrash(const Trace& trace, int signal) const;

    struct HostFault {
        wire::Fault fault;
        SourcePosition position;
        std::optional<Recorder::Place> place;
    };

    CompiledProgram& m_program;
    std::stop_token m_stop;
    Recorder m_recorder;
    LaunchHook m_afterLaunch;
    CpuBlas m_cpuBlas;
    Scratch m_blasScratch;
    RandomGenerators m_generators{m_recorder.device()};
    StreamOrder m_order;
    BufferOrigins m_origins;
    StreamQueues m_queues{m_order, [this](std::uint32_t launch, std::optional<std::uint32_t> patience) {
                              resume(launch, patience);
                          }};
    ProgramMemory m_memory{m_recorder, m_order, m_queues, m_origins};
    ProgramTextures m_textures{m_recorder};
    ProgramKernels m_kernels{m_program, m_recorder, m_memory};
    DeviceLaunches m_deviceLaunches{m_recorder, m_order, m_memory,
                                    [this](const KernelCall& call) { return startChild(call); }};
    std::chrono::steady_clock::time_point m_deadline;
    /// By `cudaLimit`.
    std::map<std::int32_t, std::uint64_t> m_limits;
    std::set<std::tuple<BufferId, std::string, std::size_t>> m_knownUses;
    wire::Status m_stickyError = wire::Status::Success;
    /// How much of what the kernels printed the program has been given.
    std::size_t m_handedOverBytes = 0;
    std::string m_assertions;
    std::vector<std::string> m_remarks;
    std::vector<FailedCall> m_failedCalls;
    std::optional<HostFault> m_hostFault;
    bool m_canGoOn = true;
    std::vector<HostFunctionEnd> m_hostFunctionEnds;
    /// Since when no host thread has done anything but wait, and the words for how the last one does.
    std::optional<std::chrono::steady_clock::time_point> m_idleSince;
    std::string m_idleCause;
    /// Since when each such call has found all other threads blocked.
    std::optional<std::chrono::steady_clock::time_point> m_allBlockedSince;
    /// How long the host must poll in vain before that is a hang.
    std::chrono::duration<double> m_longestPolling;

    // Of the current call.
    CallSite m_site;
    Bytes m_payload;
    Response m_response;
};

} // namespace blockscope::runtime
