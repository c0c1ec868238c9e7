#include "gpu/cuda/gpu_device.h"

#include "gpu/cuda/device_memory.h"
#include "gpu/cuda/instrumenter.h"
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
#include <utility>

namespace blockscope::cuda {
namespace {

/// A checked launch logs only what went wrong, and one such event is enough to refuse it.
constexpr std::uint64_t kCheckedLogCapacity = 65536;
/// What one run took, or tried to, must not be missing for the next.
constexpr std::size_t kLargestKeptBufferBytes = std::size_t{64} << 20;
/// With less than this, a small run's buffers, log and compiled kernels may not fit.
constexpr std::size_t kLeastFreeBytes = std::size_t{128} << 20;

std::size_t freeMemoryBytes() {
    std::size_t freeBytes = 0;
    std::size_t totalBytes = 0;
    driver().check(driver().getMemoryInfo(&freeBytes, &totalBytes), "report its free memory");
    return freeBytes;
}

/// All that the process holds on the GPU.
struct Resources {
    std::optional<GpuContext> context{std::in_place, std::nullopt};
    MappedMemory control;
    MappedMemory log;
    /// Small ones are kept for the next run.
    std::map<DevicePointer, MappedMemory> buffers;
    std::map<DevicePointer, std::unique_ptr<MappedMemory>> scratch;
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
        if (freeMemoryBytes() < kLeastFreeBytes)
            throw Error("other programs hold nearly all of the GPU's memory", "See which with nvidia-smi.");
        m_printfBufferBytes = m_info.printfBufferBytes = context().printfBufferBytes();
        m_gpu->control.reserve(sizeof(ControlBlock));
        // This also proves that a buffer can be placed, and that a kernel runs and can write to it.
        m_timerTick = measureTimerTick(context(), indexOf(allocate(sizeof(std::uint64_t), {})));
        if (m_timerTick == 0)
            throw Error("a test kernel gave no result on the GPU", "Check the GPU with nvidia-smi.");
        m_space.clear();
    }

    ~GpuDevice() override {
        m_shadow.release();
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
        usableContext();
        m_space.remove(allocation);
        m_gpu->buffers.erase(allocation);
    }

    void freeAll() override {
        m_space.clear();
        m_shadow.release();
        GpuContext& current = usableContext();
        if (m_functions.size() > kMostFunctionsKept) {
            m_functions.clear();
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
        m_gpu->scratch.emplace(begin, std::move(scratch));
        return begin;
    }

    void releaseScratch(DevicePointer scratch) noexcept override {
        if (!m_isLost)
            m_gpu->scratch.erase(scratch);
    }

    void copy(DevicePointer to, DevicePointer from, std::size_t sizeBytes) override {
        usableContext().copy(checked(to, sizeBytes), checked(from, sizeBytes), sizeBytes);
    }

    void clear(DevicePointer begin, std::size_t sizeBytes) override {
        if (!m_isLost)
            context().clear(checked(begin, sizeBytes), sizeBytes);
    }

    void write(DevicePointer to, std::span<const std::byte> from) override {
        usableContext().write(checked(to, from.size()), from);
    }

    void read(DevicePointer from, std::span<std::byte> to) override {
        context().read(checked(from, to.size()), to);
    }

    std::uint32_t residentBlocks(const LaunchRequest& request) override {
        const FunctionHandle plain = functionFor(request, LaunchMode::Plain);
        return context().blocksPerSm(plain, request.config) * m_info.smCount;
    }

private:
    LaunchResult run(const LaunchRequest& request, const std::stop_token& stop) override {
        std::optional<OutputCapture> capture;
        if (request.kernel->prints()) {
            sizePrintfBuffer(request.options.printfBufferBytes.value_or(m_info.printfBufferBytes));
            capture.emplace();
        }
        LaunchResult result = request.mode == LaunchMode::Plain ? launchPlain(request, stop)
                                                                : launchInstrumented(request, stop);
        if (capture && !m_isLost) {
            // The driver empties its printf buffer only when the host waits.
            driver().check(driver().synchronizeContext(), "hand over the kernel's output");
            result.output = capture->text();
            result.lostPrints =
                countLostPrints(*this, result.events, result.shadow.summary.uses, result.output);
        }
        if (stop.stop_requested())
            throw Cancelled();
        return result;
    }

    /// Throws `Error` for a range that leaves a buffer.
    [[nodiscard]] Address checked(DevicePointer begin, std::size_t sizeBytes) const {
        if (m_space.spans(begin))
            std::ignore = m_space.locateRange(begin, sizeBytes);
        return indexOf(begin);
    }

    GpuContext& context() {
        if (!m_gpu->context)
            m_gpu->context.emplace(m_printfBufferBytes);
        m_gpu->context->makeCurrent();
        return *m_gpu->context;
    }

    GpuContext& usableContext() {
        if (m_isLost)
            throw Error("an earlier kernel is stuck on the GPU or has faulted", "Start Blockscope again.");
        return context();
    }

    void sizePrintfBuffer(std::uint64_t sizeBytes) {
        usableContext();
        if (std::exchange(m_printfBufferBytes, sizeBytes) == sizeBytes)
            return;
        m_functions.clear();
        m_gpu->context.reset();
    }

    FunctionHandle functionFor(const LaunchRequest& request, LaunchMode mode,
                               std::optional<std::uint32_t> mostRegisters = {}) {
        const bool hasJitter = request.options.jitterNs > 0;
        FunctionHandle& function =
            m_functions[{request.kernel, request.options.build, mode, hasJitter, mostRegisters}];
        if (function != nullptr)
            return function;
        const PhaseTimer timer("JIT");
        function = usableContext().function(instrument(*request.kernel, mode, hasJitter, mostRegisters),
                                            request.kernel->flat().name, request.options.build);
        return function;
    }

    Watched runAndWatch(FunctionHandle function, const LaunchRequest& request, const LogArguments& log,
                        const std::stop_token& stop) {
        const PhaseTimer timer("kernel");
        std::vector<Bytes> arguments = request.arguments;
        if (request.mode != LaunchMode::Plain)
            arguments.push_back(bytesOf(log));
        driver().check(usableContext().start(function, request.config, std::move(arguments)),
                       "launch the kernel");
        // A fault can also surface as an exception from one of the watchdog's copies.
        m_isLost = true;
        const Watched watched = watch(context(), request, log, stop);
        m_isLost = watched.status != Status::Success;
        return watched;
    }

    LaunchResult launchPlain(const LaunchRequest& request, const std::stop_token& stop) {
        const Status status = runAndWatch(functionFor(request, LaunchMode::Plain), request, {}, stop).status;
        if (status == Status::Success || status == Status::NotReady)
            return {.end = status == Status::Success ? LaunchEnd::Finished : LaunchEnd::TimedOut};
        return {.end = LaunchEnd::Trapped, .detail = driver().describe(status)};
    }

    std::uint64_t reserveLog(const LaunchRequest& request) {
        const std::uint64_t wanted = request.mode == LaunchMode::Checked
                                         ? kCheckedLogCapacity
                                         : std::min(request.options.maxEvents, kLargestLogCapacity);
        if (wanted * sizeof(Event) > m_gpu->log.sizeBytes()) {
            const PhaseTimer timer("log on the GPU");
            m_gpu->log.reserve(std::min<std::uint64_t>(wanted * sizeof(Event),
                                                       (freeMemoryBytes() + m_gpu->log.sizeBytes()) / 2));
        }
        return std::min<std::uint64_t>(wanted, m_gpu->log.sizeBytes() / sizeof(Event));
    }

    std::vector<Event> copyLog(const LogArguments& log, std::uint64_t count) {
        const PhaseTimer timer("copy");
        return readEvents(count, log.capacity, [&](std::uint64_t first, std::span<Event> piece) {
            context().read(log.log + first * sizeof(Event), std::as_writable_bytes(piece));
        });
    }

    LaunchResult launchInstrumented(const LaunchRequest& request, const std::stop_token& stop) {
        // Logging must not invent a hang: as many blocks must be resident as with the plain kernel. A
        // summarized kernel that waits for no other block is far quicker with all of its registers.
        const bool isSummarized = request.mode == LaunchMode::Summarized;
        const std::uint64_t wantedBlocks =
            isSummarized && !request.kernel->mayWaitForBlocks() && !request.config.cooperative
                ? 1
                : std::min<std::uint64_t>(request.config.grid.count(), residentBlocks(request));
        const auto wantedPerSm =
            static_cast<std::uint32_t>((wantedBlocks + m_info.smCount - 1) / m_info.smCount);
        // A summarized kernel nearly always needs the cap, and is too large to compile twice.
        FunctionHandle function =
            isSummarized && wantedPerSm > 1 ? nullptr : functionFor(request, request.mode);
        if (function == nullptr || context().blocksPerSm(function, request.config) < wantedPerSm)
            function = functionFor(request, request.mode, registersAllowing(wantedPerSm, request.config));
        const std::uint32_t blocksPerSm = context().blocksPerSm(function, request.config);
        const bool keepsOccupancy = blocksPerSm >= wantedPerSm;

        const Address control = m_gpu->control.begin();
        const std::uint64_t capacity = reserveLog(request);
        const LogArguments log = makeLogArguments(m_space, request.options, DevicePointer{control},
                                                  DevicePointer{m_gpu->log.begin()}, capacity);
        shadow::State state = isSummarized
                                  ? m_shadow.prepare(request, std::max(blocksPerSm, 1U) * m_info.smCount)
                                  : shadow::State();
        context().write(control, std::as_bytes(std::span(makeControlBlock(m_space, log, state).get(), 1)));

        const auto begin = std::chrono::steady_clock::now();
        const Watched watched = runAndWatch(function, request, log, stop);
        const auto elapsed = std::chrono::steady_clock::now() - begin;
        if (watched.status != Status::Success && watched.status != Status::NotReady)
            throw Error(request.kernel->name() + " faulted on the GPU: " + driver().describe(watched.status),
                        "Check the indices into the thread's own arrays, which are not checked on a GPU; "
                        "--backend sim names the line.");

        std::uint64_t cursor = 0;
        context().read(control + offsetof(ControlBlock, cursor),
                       std::as_writable_bytes(std::span(&cursor, 1)));
        if (isSummarized)
            context().read(control + offsetof(ControlBlock, shadow),
                           std::as_writable_bytes(std::span(&state, 1)));
        // Nothing is made of a whole log that has overflowed.
        const bool isLogWanted =
            !stop.stop_requested() && (cursor <= capacity || request.mode != LaunchMode::Logged || m_isLost);
        LaunchResult result =
            interpretLog(request, copyLog(log, isLogWanted ? std::min(cursor, capacity) : 0), cursor,
                         state.blocksDone, watched.stop);
        if (request.kernel->hasWarpCalls()) {
            decltype(ControlBlock::warpWaits) waits;
            context().read(control + offsetof(ControlBlock, warpWaits),
                           std::as_writable_bytes(std::span(waits)));
            addWarpWaits(request, waits, result);
        }
        if (isSummarized)
            m_shadow.collect(state, result);
        result.elapsed = elapsed;
        if (result.end == LaunchEnd::Hung && !keepsOccupancy) {
            result.end = LaunchEnd::TimedOut;
            result.detail = "logging left room for fewer resident blocks than the plain kernel has, which "
                            "may be why it hung";
        }
        return result;
    }

    std::unique_ptr<Resources> m_gpu = std::make_unique<Resources>();
    DeviceInfo m_info;
    AddressSpace m_space{AddressSpace::kUsualBase};
    std::uint64_t m_printfBufferBytes = 0;
    std::uint32_t m_timerTick = 1;
    bool m_isLost = false;
    /// The next run often has the same kernels, which then need not be instrumented again.
    std::map<std::tuple<std::shared_ptr<const Kernel>, Build, LaunchMode, bool, std::optional<std::uint32_t>>,
             FunctionHandle>
        m_functions;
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
