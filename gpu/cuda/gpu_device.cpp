#include "gpu/cuda/gpu_device.h"

#include "gpu/cuda/bitmap_reader.h"
#include "gpu/cuda/instrumenter.h"
#include "gpu/cuda/launch_context.h"
#include "gpu/cuda/visit_counters.h"
#include "gpu/cuda/watchdog.h"
#include "gpu/device/kernel.h"
#include "gpu/device/lost_prints.h"
#include "gpu/device/shadow/shadow_memory.h"
#include "gpu/platform/this_process.h"
#include "gpu/support/error.h"
#include "gpu/support/phase_timer.h"
#include "gpu/trace/event_storage.h"

#include <algorithm>
#include <deque>
#include <future>
#include <thread>
#include <utility>

namespace blockscope::cuda {
namespace {

/// What one run took, or tried to, must not be missing for the next.
constexpr std::size_t kLargestKeptBufferBytes = std::size_t{64} << 20;
/// With less than this, a small run's buffers, log and compiled kernels may not fit.
constexpr std::size_t kLeastFreeBytes = std::size_t{128} << 20;

/// As `SuspendedLaunch::resume` counts it, from the shortest on.
constexpr std::chrono::microseconds kShortestPatience{200};
constexpr std::uint32_t kFirstPatience = 7;

/// To leave the compiler behind loses the device, so a run that is over waits up to twice this for it.
constexpr std::chrono::milliseconds kTimeToFinishCompiling{500};

/// An instrumented kernel that has been started.
struct StartedLaunch {
    LaunchContext* home = nullptr;
    LogArguments log;
    bool keepsOccupancy = true;
};

/// All that the process holds on the GPU.
struct Resources {
    std::deque<LaunchContext> contexts{1};
    /// Small ones are kept for the next run.
    std::map<DevicePointer, MappedMemory> buffers;
    std::map<DevicePointer, std::unique_ptr<MappedMemory>> scratch;
    /// To unmap memory may wait for every kernel, so it is kept while one is suspended.
    std::vector<std::unique_ptr<MappedMemory>> unusedScratch;
    BitmapReader bitmaps;
};

constexpr std::size_t kMostFunctionsKept = 64;

/// The most registers a thread may have if an SM is to hold `blocks` blocks. An SM has four register files,
/// which hand out whole warps in steps of 8 registers a thread.
std::uint32_t registersAllowing(std::uint32_t blocks, const LaunchConfig& config) {
    const std::uint64_t warps = (config.block.count() + kWarpSize - 1) / kWarpSize * blocks;
    const std::uint64_t registers =
        deviceAttribute(DeviceAttribute::RegistersPerSm) / 4 / ((warps + 3) / 4 * kWarpSize);
    return static_cast<std::uint32_t>(std::min<std::uint64_t>(registers / 8 * 8, 255));
}

class GpuDevice final : public Device {
public:
    explicit GpuDevice(DeviceInfo info) : m_info(std::move(info)) {
        m_current->context.emplace(std::nullopt);
        if (freeMemoryBytes() < kLeastFreeBytes)
            throw Error("other programs hold nearly all of the GPU's memory", "See which with nvidia-smi.");
        m_current->printfBufferBytes = m_printfBufferBytes = m_info.printfBufferBytes =
            context().printfBufferBytes();
        // This also proves that a buffer can be placed, and that a kernel runs and can write to it.
        m_timerTick = measureTimerTick(context(), indexOf(allocate(sizeof(std::uint64_t), {})));
        if (m_timerTick == 0)
            throw Error("a test kernel gave no result on the GPU", "Check the GPU with nvidia-smi.");
        m_space.clear();
    }

    ~GpuDevice() override {
        m_shadow.release();
        finishCopies();
        // Freeing anything would wait for the kernel that is stuck. The end of the process frees it all.
        if (m_isLost)
            std::ignore = m_gpu.release();
        timed("closing the GPU", [this] { m_gpu.reset(); });
    }

    [[nodiscard]] const DeviceInfo& info() const override { return m_info; }
    [[nodiscard]] std::uint32_t timerTick() override { return m_timerTick; }
    [[nodiscard]] bool isLost() const override { return m_isLost; }
    [[nodiscard]] const AddressSpace& addressSpace() const override { return m_space; }

    DevicePointer allocate(std::size_t sizeBytes, std::optional<DevicePointer> at) override {
        const GpuContext& current = usableContext();
        const DevicePointer pointer = m_space.add(sizeBytes, at);
        try {
            m_gpu->buffers.try_emplace(pointer, indexOf(pointer)).first->second.reserve(sizeBytes);
        } catch (const Error&) {
            m_space.remove(pointer);
            m_gpu->buffers.erase(pointer);
            throw;
        }
        current.clear(indexOf(pointer), sizeBytes);
        return pointer;
    }

    void release(DevicePointer allocation) override {
        requireUsable();
        context();
        finishCopies();
        m_space.remove(allocation);
        if (!hasSuspended())
            m_gpu->buffers.erase(allocation);
    }

    void freeAll() override {
        m_space.clear();
        m_shadow.release();
        GpuContext& current = usableContext();
        finishCopies();
        m_gpu->unusedScratch.clear();
        if (m_current->functions.size() > kMostFunctionsKept) {
            m_current->functions.clear();
            current.trimKernels();
        }
        std::erase_if(m_gpu->buffers,
                      [](const auto& each) { return each.second.sizeBytes() > kLargestKeptBufferBytes; });
    }

    DevicePointer allocateScratch(std::size_t sizeBytes) override {
        const GpuContext& current = usableContext();
        auto scratch = std::make_unique<MappedMemory>();
        scratch->reserve(sizeBytes);
        const DevicePointer begin{scratch->begin()};
        current.clear(indexOf(begin), sizeBytes);
        // NVIDIA's libraries write to it from another context, and the zeros must not come after that.
        driver().check(current.finishCopies(), "clear memory");
        m_gpu->scratch.emplace(begin, std::move(scratch));
        return begin;
    }

    void releaseScratch(DevicePointer scratch) noexcept override {
        if (m_isLost)
            return;
        finishCopies();
        if (auto entry = m_gpu->scratch.extract(scratch); entry && hasSuspended())
            m_gpu->unusedScratch.push_back(std::move(entry.mapped()));
    }

    void copy(DevicePointer to, DevicePointer from, std::size_t sizeBytes) override {
        usableContext().copy(checked(to, sizeBytes), checked(from, sizeBytes), sizeBytes);
    }

    void clear(DevicePointer begin, std::size_t sizeBytes) override {
        if (!m_isLost)
            usableContext().clear(checked(begin, sizeBytes), sizeBytes);
    }

    void write(DevicePointer to, std::span<const std::byte> from) override {
        requireUsable();
        context().write(checked(to, from.size()), from);
    }

    void read(DevicePointer from, std::span<std::byte> to) override {
        context().read(checked(from, to.size()), to);
    }

    IndexSet readBitmap(DevicePointer bitmap, IndexSet::Range words) override {
        std::optional<IndexSet> members =
            m_isLost ? std::nullopt : m_gpu->bitmaps.read(usableContext(), indexOf(bitmap), words);
        return members ? std::move(*members) : Device::readBitmap(bitmap, words);
    }

    std::uint32_t residentBlocks(const LaunchRequest& request) override {
        const FunctionHandle plain = functionFor(request);
        return context().blocksPerSm(plain, request.config) * m_info.smCount;
    }

    std::uint32_t registersPerThread(const LaunchRequest& request) override {
        int registers = 0;
        driver().check(
            driver().getFunctionAttribute(&registers, FunctionAttribute::Registers, functionFor(request)),
            "describe the kernel");
        return static_cast<std::uint32_t>(registers);
    }

private:
    class ParkedLaunch final : public SuspendedLaunch {
    public:
        ParkedLaunch(GpuDevice& device, LaunchRequest request, const StartedLaunch& started,
                     std::stop_token stop)
            : m_device(device), m_request(std::move(request)), m_started(started), m_stop(std::move(stop)) {
            m_started.home->isTaken = true;
        }

        ~ParkedLaunch() override {
            if (!m_isRunning || m_device.m_isLost)
                return;
            try {
                m_device.m_isLost = dismiss(context(), m_started.log) != Status::Success;
                m_started.home->isTaken = false;
            } catch (const Error&) {
                m_device.m_isLost = true;
            }
        }

        LaunchResult resume(std::optional<std::uint32_t> patience,
                            std::chrono::duration<double> timeout) override {
            m_device.requireUsable();
            m_request.options.timeout = timeout;
            std::optional<OutputCapture> capture;
            if (m_request.kernel->prints())
                capture.emplace();
            const GpuContext& own = context();
            m_started.home->updateAllocations(m_device.m_space);
            unpark(own, m_started.log);
            return watchOn(patience, capture);
        }

        LaunchResult watchOn(std::optional<std::uint32_t> patience,
                             const std::optional<OutputCapture>& capture) {
            const auto begin = std::chrono::steady_clock::now();
            const Watched watched = m_device.watchKernel(m_request, m_started.log, m_stop, patience);
            LaunchResult result{.suspension = watched.suspension};
            const auto elapsed = std::chrono::steady_clock::now() - begin;
            if (watched.suspension != Suspension::None) {
                result.events.resize(watched.stop.cursor - m_givenEvents);
                if (!result.events.empty())
                    context().read(m_started.log.log + m_givenEvents * sizeof(Event),
                                   std::as_writable_bytes(std::span(result.events)));
                m_givenEvents = watched.stop.cursor;
                m_output += capture ? capture->text() : "";
            } else {
                m_isRunning = m_started.home->isTaken = false;
                result = m_device.collect(m_request, m_started, watched, m_stop);
                m_device.complete(result, capture, m_output, m_stop);
                result.events.erase(
                    result.events.begin(),
                    result.events.begin() +
                        std::min(static_cast<std::ptrdiff_t>(m_givenEvents), std::ssize(result.events)));
            }
            result.elapsed = elapsed;
            return result;
        }

    private:
        GpuContext& context() {
            m_device.switchTo(*m_started.home);
            return m_device.context();
        }

        GpuDevice& m_device;
        LaunchRequest m_request;
        StartedLaunch m_started;
        std::stop_token m_stop;
        std::uint64_t m_givenEvents = 0;
        std::string m_output;
        bool m_isRunning = true;
    };

    LaunchResult run(const LaunchRequest& request, const std::stop_token& stop) override {
        std::optional<OutputCapture> capture;
        if (request.kernel->prints()) {
            sizePrintfBuffer(request.options.printfBufferBytes.value_or(m_info.printfBufferBytes));
            capture.emplace();
        }
        if (formFor(request).maySuspend) {
            const auto launch =
                std::make_shared<ParkedLaunch>(*this, request, startInstrumented(request, stop), stop);
            LaunchResult result = launch->watchOn(kFirstPatience, capture);
            result.rest = result.suspension == Suspension::None ? nullptr : launch;
            return result;
        }
        LaunchResult result = request.mode == LaunchMode::Plain ? launchPlain(request, stop)
                                                                : launchInstrumented(request, stop);
        complete(result, capture, {}, stop);
        return result;
    }

    /// Adds what a kernel that has ended printed. Throws `Cancelled`.
    void complete(LaunchResult& result, const std::optional<OutputCapture>& capture,
                  const std::string& earlierOutput, const std::stop_token& stop) {
        if (capture && !m_isLost) {
            // The driver empties its printf buffer only when the host waits.
            driver().check(driver().synchronizeContext(), "hand over the kernel's output");
            result.output = earlierOutput + capture->text();
            result.lostPrints =
                countLostPrints(*this, result.events, result.shadow.summary.uses, result.output);
        }
        if (stop.stop_requested())
            throw Cancelled();
    }

    /// Throws `Error` for a range that leaves a buffer.
    [[nodiscard]] Address checked(DevicePointer begin, std::size_t sizeBytes) const {
        if (m_space.spans(begin))
            std::ignore = m_space.locateRange(begin, sizeBytes);
        return indexOf(begin);
    }

    [[nodiscard]] bool hasSuspended() const {
        return std::ranges::any_of(m_gpu->contexts, &LaunchContext::isTaken);
    }

    /// The one that was used last. It can copy to and from the host even if it has a suspended kernel.
    GpuContext& context() {
        if (!m_current->context) {
            m_current->context.emplace(m_printfBufferBytes);
            m_current->printfBufferBytes = m_printfBufferBytes;
        }
        m_current->context->makeCurrent();
        return *m_current->context;
    }

    /// A copy that has failed makes the next call fail too.
    void finishCopies() noexcept {
        if (m_current->context && !m_isLost)
            std::ignore = m_current->context->finishCopies();
    }

    void switchTo(LaunchContext& next) {
        if (&next != m_current)
            finishCopies();
        m_current = &next;
    }

    void requireUsable() const {
        if (m_isLost)
            throw Error("an earlier kernel is stuck on the GPU or has faulted", "Start Blockscope again.");
    }

    /// One that can run a kernel.
    GpuContext& usableContext() {
        requireUsable();
        const auto idle = std::ranges::find(m_gpu->contexts, false, &LaunchContext::isTaken);
        switchTo(idle != m_gpu->contexts.end() ? *idle : m_gpu->contexts.emplace_back());
        return context();
    }

    void sizePrintfBuffer(std::uint64_t sizeBytes) {
        m_printfBufferBytes = sizeBytes;
        usableContext();
        if (m_current->printfBufferBytes == sizeBytes)
            return;
        finishCopies();
        m_current->functions.clear();
        m_current->context.reset();
    }

    /// The driver's compiler cannot be interrupted, so it gets a thread that can be left behind.
    FunctionHandle functionFor(const LaunchRequest& request, const KernelForm& form = {},
                               const std::stop_token& stop = {}) {
        GpuContext& current = usableContext();
        const Build build = request.options.build;
        FunctionHandle& function = m_current->functions[{request.kernel, build, form}];
        if (function != nullptr)
            return function;
        const PhaseTimer timer("JIT");
        std::packaged_task compile([&current, kernel = request.kernel, build, form] {
            current.makeCurrent();
            return current.function(instrument(*kernel, form), kernel->flat().name, build,
                                    form.isSplit ? form.mostRegisters : std::nullopt);
        });
        std::future<FunctionHandle> compiled = compile.get_future();
        std::thread(std::move(compile)).detach();
        for (bool isLate = false; compiled.wait_for(kTimeToFinishCompiling) != std::future_status::ready;) {
            m_isLost = isLate;
            if (isLate && stop.stop_requested())
                throw Cancelled();
            if (isLate)
                throw Error("the driver was still compiling " + request.kernel->name() + " at the time limit",
                            "Raise --timeout.");
            isLate = stop.stop_requested() || std::chrono::steady_clock::now() > request.options.deadline;
        }
        return function = compiled.get();
    }

    void start(FunctionHandle function, const LaunchRequest& request, const LogArguments& log) {
        std::vector<Bytes> arguments = request.arguments;
        if (request.mode != LaunchMode::Plain)
            arguments.push_back(bytesOf(log));
        driver().check(usableContext().start(function, request.config, std::move(arguments)),
                       "launch the kernel");
    }

    Watched watchKernel(const LaunchRequest& request, const LogArguments& log, const std::stop_token& stop,
                        std::optional<std::uint32_t> patience = {}) {
        const PhaseTimer timer("kernel");
        // A fault can also surface as an exception from one of the watchdog's copies.
        m_isLost = true;
        const Watched watched =
            watch(context(), request, log, stop,
                  patience ? std::optional(kShortestPatience * (1 << *patience)) : std::nullopt);
        m_isLost = watched.status != Status::Success;
        return watched;
    }

    LaunchResult launchPlain(const LaunchRequest& request, const std::stop_token& stop) {
        start(functionFor(request), request, {});
        const Status status = watchKernel(request, {}, stop).status;
        if (status == Status::Success || status == Status::NotReady)
            return {.end = status == Status::Success ? LaunchEnd::Finished : LaunchEnd::TimedOut};
        return {.end = LaunchEnd::Trapped, .detail = driver().describe(status)};
    }

    std::vector<Event> copyLog(const LogArguments& log, std::uint64_t count) {
        const PhaseTimer timer("copy");
        return readEvents(count, log.capacity, [&](std::uint64_t first, std::span<Event> piece) {
            context().read(log.log + first * sizeof(Event), std::as_writable_bytes(piece));
        });
    }

    LaunchResult launchInstrumented(const LaunchRequest& request, const std::stop_token& stop) {
        const StartedLaunch started = startInstrumented(request, stop);
        const auto begin = std::chrono::steady_clock::now();
        const Watched watched = watchKernel(request, started.log, stop);
        const auto elapsed = std::chrono::steady_clock::now() - begin;
        LaunchResult result = collect(request, started, watched, stop);
        result.elapsed = elapsed;
        return result;
    }

    StartedLaunch startInstrumented(const LaunchRequest& request, const std::stop_token& stop) {
        // Logging must not invent a hang: as many blocks must be resident as with the plain kernel. A
        // summarized kernel that waits for no other block is far quicker with all of its registers.
        const bool isSummarized = request.mode == LaunchMode::Summarized;
        const std::uint32_t mostPerSm =
            isSummarized && !request.kernel->mayWaitForBlocks() && !request.config.cooperative
                ? 1
                : std::max(residentBlocks(request) / m_info.smCount, 1U);
        const auto wantedPerSm = static_cast<std::uint32_t>(std::min<std::uint64_t>(
            (request.config.grid.count() + m_info.smCount - 1) / m_info.smCount, mostPerSm));
        // A large kernel is compiled once for all grids. A summarized one nearly always needs its limit.
        KernelForm form = formFor(request);
        const auto fits = [&] {
            const FunctionHandle unlimited = functionFor(request, form, stop);
            return context().blocksPerSm(unlimited, request.config) >= wantedPerSm;
        };
        if (form.isOutlined || (isSummarized && wantedPerSm > 1) || !fits())
            form.mostRegisters = registersAllowing(form.isOutlined ? mostPerSm : wantedPerSm, request.config);
        const FunctionHandle function = functionFor(request, form, stop);
        const std::uint32_t blocksPerSm = context().blocksPerSm(function, request.config);
        const bool keepsOccupancy = blocksPerSm >= wantedPerSm;

        const shadow::State state =
            isSummarized ? m_shadow.prepare(request, std::max(blocksPerSm, 1U) * m_info.smCount)
                         : shadow::State();
        usableContext();
        const LogArguments log = m_current->prepare(request, m_space, state);
        start(function, request, log);
        return {m_current, log, keepsOccupancy};
    }

    LaunchResult collect(const LaunchRequest& request, const StartedLaunch& started, const Watched& watched,
                         const std::stop_token& stop) {
        const auto& [home, log, keepsOccupancy] = started;
        const bool isSummarized = request.mode == LaunchMode::Summarized;
        const Address control = log.control;
        const std::uint64_t capacity = log.capacity;
        if (watched.status != Status::Success && watched.status != Status::NotReady)
            throw Error(request.kernel->name() + " faulted on the GPU: " + driver().describe(watched.status),
                        "Check the indices into the thread's own arrays, which are not checked on a GPU; "
                        "--backend sim names the line.");

        Bytes head(offsetof(ControlBlock, allocations));
        context().read(control, head);
        const auto cursor = readAs<std::uint64_t>(head, offsetof(ControlBlock, cursor));
        const auto state = readAs<shadow::State>(head, offsetof(ControlBlock, shadow));
        // Nothing is made of a whole log that has overflowed.
        const bool isLogWanted =
            !stop.stop_requested() && (cursor <= capacity || request.mode != LaunchMode::Logged || m_isLost);
        LaunchResult result =
            interpretLog(request, copyLog(log, isLogWanted ? std::min(cursor, capacity) : 0), cursor,
                         state.blocksDone, watched.stop);
        const VisitCounters counters(request);
        Bytes visits(counters.sizeBytes());
        context().read(log.visits, visits);
        result.visits = counters.read(visits);
        if (request.kernel->hasWarpCalls())
            addWarpWaits(request,
                         readAs<decltype(ControlBlock::warpWaits)>(head, offsetof(ControlBlock, warpWaits)),
                         result);
        if (isSummarized)
            m_shadow.collect(state, result);
        if (result.end == LaunchEnd::Hung && !keepsOccupancy) {
            result.end = LaunchEnd::TimedOut;
            result.detail = "logging left room for fewer resident blocks than the plain kernel has, which "
                            "may be why it hung";
        }
        return result;
    }

    std::unique_ptr<Resources> m_gpu = std::make_unique<Resources>();
    LaunchContext* m_current = &m_gpu->contexts.front();
    DeviceInfo m_info;
    AddressSpace m_space{AddressSpace::kUsualBase};
    std::uint64_t m_printfBufferBytes = 0;
    std::uint32_t m_timerTick = 1;
    bool m_isLost = false;
    ShadowMemory m_shadow{*this};
};

} // namespace
} // namespace blockscope::cuda

std::unique_ptr<blockscope::Device> blockscope::openGpu() {
    if (!gpuStatus().device)
        throw Error(gpuStatus().problem, gpuStatus().nextStep);
    const PhaseTimer timer("context");
    return std::make_unique<cuda::GpuDevice>(*gpuStatus().device);
}
