#pragma once

#include "gpu/device/loaded_module.h"
#include "gpu/record/launch_summaries.h"

#include <deque>
#include <set>

namespace blockscope {

/// Counts the modules that a `Recorder` was given.
enum class ModuleId : std::uint32_t {};

struct KernelCall {
    /// The name in the source, such as "swapHalves" or "sum<256>", or the mangled one.
    std::string kernel;
    LaunchConfig config;
    /// One entry per parameter, of the parameter's size.
    std::vector<Bytes> arguments;
    ModuleId module{};
    /// For `Launch`.
    SourcePosition launchedAt;
    std::optional<StreamPlace> place;
    /// What `place` follows.
    const StreamClock* clock = nullptr;
    /// As in `LaunchOptions`.
    std::uint32_t registersPerThread = 0;
};

/// What the last launch did since it was started or resumed.
struct LaunchEffects {
    std::map<BufferId, Footprint> footprints;
    /// This holds for all of the launch.
    bool skippedAccesses = false;
    Suspension suspension = Suspension::None;
    /// If it is suspended: the bytes that it has polled.
    BufferBytes polled;
    /// The launch's events before these, and how many these are.
    std::uint32_t eventsBefore = 0;
    std::uint32_t eventCount = 0;
};

/// The first accesses of a summarized launch's first threads in x and y.
struct LaunchSample {
    std::uint32_t launch = 0;
    std::vector<Event> events;
};

/// Makes one `Trace` out of calls to a device. In order: `allocate`, `write` and `runUntraced` to set up;
/// `runLogged` for each launch; `finish`; then `repeatPlain` if wanted. Launches are logged whole until one
/// does not fit in the log, and summarized from then on. Any call may throw `Cancelled`.
class Recorder {
public:
    struct Place {
        BufferId buffer{};
        /// May lie past the buffer's end.
        std::uint64_t offsetBytes = 0;
    };

    /// Frees whatever `device` holds. The limits in `options` are for all logged launches together.
    Recorder(Device& device, std::shared_ptr<const ptx::Module> module, const LaunchOptions& options,
             std::stop_token stop = {});
    Recorder(Device& device, const LaunchOptions& options, std::stop_token stop = {});
    Recorder(const Recorder&) = delete;
    Recorder& operator=(const Recorder&) = delete;

    ModuleId addModule(std::shared_ptr<const ptx::Module> module);
    [[nodiscard]] LoadedModule& module(ModuleId id) { return m_modules.at(indexOf(id)); }
    /// Gives each of the module's variables its initial value again.
    void resetVariables(ModuleId id);
    void setPrintfBufferBytes(std::uint64_t sizeBytes) { m_options.printfBufferBytes = sizeBytes; }
    /// The launches from now on may take this long, whatever the earlier ones took.
    void setTimeLeft(std::chrono::duration<double> time) {
        m_options.timeout = m_elapsed + time;
        m_options.deadline =
            std::chrono::steady_clock::now() + std::chrono::ceil<std::chrono::nanoseconds>(time);
    }
    /// Call it before the first launch: an intended race must not end the search for others on its buffer.
    void setSources(std::vector<SourceFile> sources, std::vector<std::string> intendedRaces = {}) {
        m_trace.sources = std::move(sources);
        m_trace.intendedRaces = std::move(intendedRaces);
    }
    [[nodiscard]] const LaunchOptions& options() const { return m_options; }
    [[nodiscard]] Device& device() const { return m_device; }
    /// What has been recorded so far.
    [[nodiscard]] const Trace& trace() const { return m_trace; }

    /// Zero-filled global memory. `description` gives the name, type, shape, `initialized` and tolerance.
    BufferId allocate(Buffer description);
    /// The buffer stays in the trace, with its last contents. No plain run can follow.
    void release(BufferId buffer);
    [[nodiscard]] DevicePointer addressOf(BufferId buffer) const;
    /// Those that have not been released.
    [[nodiscard]] const std::map<BufferId, DevicePointer>& liveBuffers() const { return m_addresses; }
    /// The buffer, released or not, whose addresses hold `address` at or after its start.
    [[nodiscard]] std::optional<Place> locate(std::uint64_t address) const;
    /// All that the host changes in a buffer must go through here.
    void write(BufferId buffer, std::uint64_t offsetBytes, std::span<const std::byte> contents);
    void write(BufferId buffer, std::span<const std::byte> contents) { write(buffer, 0, contents); }
    void read(BufferId buffer, std::uint64_t offsetBytes, std::span<std::byte> contents);
    [[nodiscard]] Bytes read(BufferId buffer);
    /// Call it for each side of a program's copy or memset that fits. `clock` is what its place follows.
    void noteTransfer(const Transfer& transfer, const StreamClock& clock) {
        m_undoableLaunch.reset();
        m_summaries.noteTransfer(transfer, clock);
    }
    /// Those of a transfer's bytes that nothing has written so far.
    [[nodiscard]] IndexSet unwrittenBytesOf(const Transfer& transfer) const {
        return m_summaries.unwrittenBytesOf(transfer);
    }
    void setExpected(BufferId buffer, Bytes expected);

    [[nodiscard]] const std::shared_ptr<const Kernel>& kernelOf(const KernelCall& call);
    /// The size of each parameter of a kernel of the first module. Throws `Error` if there is no such kernel.
    [[nodiscard]] std::vector<std::size_t> parameterSizes(const std::string& kernel);
    /// How many blocks of this call the device holds at once. The grid and the arguments do not matter.
    [[nodiscard]] std::uint32_t residentBlocks(const KernelCall& call);
    /// What a device would be asked for it; the arguments are not checked.
    [[nodiscard]] LaunchRequest uncheckedRequestFor(const KernelCall& call,
                                                    LaunchMode mode = LaunchMode::Logged);

    /// Runs a set-up or reference kernel. Throws `Error` if it is refused, faults or does not end.
    void runUntraced(const KernelCall& call);
    /// Returns false if no further launch can follow: this one hung, trapped, paused or met a limit of the
    /// run. A launch that the device refuses is recorded, and the run goes on, as a CUDA program would.
    /// A call that has a place is suspended if it waits for a write to global memory, as `lastEffects` tells.
    bool runLogged(const KernelCall& call);
    /// Lets a suspended launch go on, as `SuspendedLaunch::resume` does. Returns what `runLogged` does.
    bool resume(std::uint32_t launch, std::optional<std::uint32_t> patience);
    /// Ends a suspended launch where it stands.
    void abandon(std::uint32_t launch);
    void setDetail(std::uint32_t launch, std::string detail) {
        m_trace.launches[launch].detail = std::move(detail);
    }
    /// A trace of one summarized launch, with all of its accesses to global memory and what orders them.
    /// Empty if they are too many, or its inputs are gone.
    [[nodiscard]] std::optional<Trace> replayAccesses(std::uint32_t launch, std::uint64_t mostEvents) {
        return m_summaries.replayAccesses(launch, mostEvents);
    }
    [[nodiscard]] const LaunchEffects& lastEffects() const { return m_lastEffects; }
    [[nodiscard]] const std::vector<LaunchSample>& samples() const { return m_samples; }

    /// Reads the final buffers. `subject`, `sources`, `ptx` and `run.date` are left for the caller.
    [[nodiscard]] Trace finish();
    /// Repeats the logged launches of `trace` unlogged, each time from the same inputs, and adds what came
    /// of that to `trace`. Makes no run if the logged one faulted or did not finish.
    void repeatPlain(Trace& trace, std::uint32_t count);

private:
    struct Suspended {
        std::shared_ptr<SuspendedLaunch> rest;
        KernelCall call;
        /// Those since its first suspension. They join the trace at its end.
        std::vector<Event> laterEvents;
        bool skippedAccesses = false;
    };

    bool start(const KernelCall& call, bool maySuspend);
    /// Puts what a launch logged between two suspensions at the present time.
    void shiftTimes(std::span<Event> events);
    /// Sets `m_lastEffects`.
    void noteEffects(std::uint32_t number, LaunchResult& result);
    /// The trace has all of the launch's events.
    void noteEnd(std::uint32_t number, const KernelCall& call, const LaunchResult& result);
    /// Gives the trace the later events of a launch that is no longer suspended.
    KernelCall retire(std::uint32_t number);
    [[nodiscard]] BufferId nextBufferId() const;
    [[nodiscard]] LaunchRequest requestFor(const KernelCall& call, LaunchMode mode);
    [[nodiscard]] std::size_t firstSiteOf(const Kernel& kernel, const KernelCall& call);
    /// The result has the trace's numbers.
    [[nodiscard]] LaunchResult makeLaunch(MadeLaunch& made, Launch& launch);
    [[nodiscard]] LaunchInputs inputsOf(const MadeLaunch& made, const KernelCall& call);
    void trimBlockLives();
    BufferId sharedBuffer(const Kernel& kernel, std::size_t variable, const LaunchConfig& config);
    [[nodiscard]] std::vector<BufferId> sharedBuffers(const Kernel& kernel, const LaunchConfig& config);
    /// Takes the moves that the launch made out of `m_options`.
    void adoptMoves(ManualRun played, const Kernel& kernel, const Launch& launch);
    void refuseLeftoverMoves();
    [[nodiscard]] std::string assertionOf(const Launch& launch, const LaunchResult& result);
    void readInputs();
    [[nodiscard]] LaunchEnd runPlain(Trace& trace, std::size_t launch);

    Device& m_device;
    std::deque<LoadedModule> m_modules;
    LaunchOptions m_options;
    std::stop_token m_stop;
    Trace m_trace;
    LaunchEffects m_lastEffects;
    /// By allocation number.
    std::vector<BufferId> m_allocations;
    /// Those whose `before` is still to be read.
    std::set<BufferId> m_unread;
    std::map<BufferId, DevicePointer> m_addresses;
    /// Where in the trace the sites of each logged kernel start. A kernel from a toolkit header has them
    /// once for each line that launches it, which is the only line of the user's that they can name.
    std::map<std::pair<const Kernel*, SourcePosition>, std::size_t> m_firstSites;
    std::map<const Kernel*, std::uint32_t> m_launchesOfKernel;
    std::map<std::pair<std::string, std::size_t>, BufferId> m_sharedBuffers;
    /// By index into the trace's launches; those that were refused are missing.
    std::map<std::size_t, MadeLaunch> m_launched;
    std::map<std::uint32_t, Suspended> m_suspended;
    /// The last launch, if it is suspended and nothing else has touched memory since it started.
    std::optional<std::uint32_t> m_undoableLaunch;
    std::chrono::duration<double> m_elapsed{0};
    std::uint64_t m_nextTime = 0;
    /// A move has left the rest of the run to the schedule.
    bool m_finishesRun = false;
    std::vector<LaunchSample> m_samples;
    /// Since the last launch, among the buffers that it had.
    std::set<BufferId> m_hostWrites;
    /// The launches whose summaries have their blocks, oldest first, and how many those are.
    std::deque<std::uint32_t> m_withBlockLives;
    std::uint64_t m_blockLives = 0;
    LaunchSummaries m_summaries{
        {m_device, m_trace, m_addresses, m_allocations, m_launched, m_options, m_elapsed, m_stop}};
};

} // namespace blockscope
