#include "gpu/sim/simulator.h"

#include "gpu/device/shadow/shadow_memory.h"
#include "gpu/sim/schedule/parallel_blocks.h"
#include "gpu/sim/schedule/scheduler.h"
#include "gpu/support/parallel.h"
#include "gpu/support/phase_timer.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace blockscope {
namespace {

constexpr std::size_t kMostProgramsKept = 32;

/// Calls `work` with the start and the size of each piece, none of them empty.
template <typename Work>
void inPiecesOfBytes(std::size_t sizeBytes, Work work) {
    constexpr std::size_t kStepBytes = 16;
    if (sizeBytes > 0)
        inPieces((sizeBytes + kStepBytes - 1) / kStepBytes, [&](std::size_t begin, std::size_t end) {
            work(begin * kStepBytes, std::min(end * kStepBytes, sizeBytes) - begin * kStepBytes);
        });
}

bool isAllZeros(std::span<const std::byte> bytes) {
    return bytes.front() == std::byte{0} &&
           std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0;
}

/// As `SuspendedLaunch::resume` counts it. A launch that has never waited is seldom about to.
constexpr std::uint32_t kFirstPatience = 2;

sim::Steps stepsFor(Strategy strategy) {
    return strategy < Strategy::ScheduledBlocks ? sim::Steps::Fewest : sim::Steps::AsInCode;
}

void completeResult(sim::Execution& execution) {
    execution.result.output = execution.prints.text();
    execution.result.lostPrints = execution.prints.lostRecords();
    execution.result.visits = execution.visits.visits();
}

class SuspendableLaunch final : public SuspendedLaunch {
public:
    SuspendableLaunch(const DeviceInfo& model, LaunchRequest request, const sim::Program& program,
                      sim::GlobalMemory& memory, const std::stop_token& stop)
        : m_request(std::move(request)), m_execution(model, m_request, program, memory),
          m_grid(sim::makeGridRun(m_execution, stop)) {}

    LaunchResult resume(std::optional<std::uint32_t> patience,
                        std::chrono::duration<double> timeout) override {
        m_request.options.timeout = timeout;
        // They point into buffers that may have been freed since.
        std::ranges::fill(m_execution.lastRequests, sim::LastRequest());
        const auto begin = std::chrono::steady_clock::now();
        LaunchResult result{.suspension = m_grid->run(patience)};
        std::vector<Event>& log = m_execution.result.events;
        const auto firstNew = log.begin() + std::exchange(m_givenEvents, std::ssize(log));
        if (result.suspension == Suspension::None) {
            log.erase(log.begin(), firstNew);
            completeResult(m_execution);
            result = std::move(m_execution.result);
        } else {
            result.events.assign(firstNew, log.end());
        }
        result.elapsed = std::chrono::steady_clock::now() - begin;
        return result;
    }

private:
    LaunchRequest m_request;
    sim::Execution m_execution;
    std::unique_ptr<sim::GridRun> m_grid;
    std::ptrdiff_t m_givenEvents = 0;
};

class Simulator final : public Device {
public:
    explicit Simulator(DeviceInfo model) : m_model(std::move(model)) {}

    [[nodiscard]] const DeviceInfo& info() const override { return m_model; }
    [[nodiscard]] std::uint32_t timerTick() override { return 1; }
    [[nodiscard]] bool isLost() const override { return false; }
    [[nodiscard]] const AddressSpace& addressSpace() const override { return m_memory.space; }

    DevicePointer allocate(std::size_t sizeBytes, std::optional<DevicePointer> at) override {
        // A widened load may read up to the next multiple of 16 bytes.
        const DevicePointer pointer = m_memory.space.add(sizeBytes, at);
        m_memory.allocations.resize(m_memory.space.allocations().size());
        m_memory.allocations[m_memory.space.numberOf(pointer)] = ZeroedBytes((sizeBytes + 15) / 16 * 16);
        return pointer;
    }

    void release(DevicePointer allocation) override {
        m_memory.allocations[m_memory.space.remove(allocation)] = ZeroedBytes();
    }

    void freeAll() override {
        m_memory.space.clear();
        m_memory.allocations.clear();
        m_memory.spareBitmaps.clear();
        if (m_programs.size() > kMostProgramsKept)
            m_programs.clear();
        m_shadow.release();
    }

    DevicePointer allocateScratch(std::size_t sizeBytes) override {
        ZeroedBytes scratch(sizeBytes);
        const auto begin = std::bit_cast<DevicePointer>(scratch.data());
        m_scratch.emplace(begin, std::move(scratch));
        return begin;
    }

    void releaseScratch(DevicePointer scratch) noexcept override { m_scratch.erase(scratch); }

    void copy(DevicePointer to, DevicePointer from, std::size_t sizeBytes) override {
        const std::span<std::byte> target = bytesIn(to, sizeBytes);
        const std::span<std::byte> source = bytesIn(from, sizeBytes);
        inPiecesOfBytes(sizeBytes, [&](std::size_t first, std::size_t count) {
            // Memory that was never written takes no room, and nor should its backup.
            if (!isAllZeros(source.subspan(first, count)) || !isAllZeros(target.subspan(first, count)))
                std::memcpy(&target[first], &source[first], count);
        });
    }

    void clear(DevicePointer begin, std::size_t sizeBytes) override {
        const std::span<std::byte> bytes = bytesIn(begin, sizeBytes);
        inPiecesOfBytes(sizeBytes,
                        [&](std::size_t first, std::size_t count) { std::memset(&bytes[first], 0, count); });
    }

    void write(DevicePointer to, std::span<const std::byte> from) override {
        std::copy_n(from.data(), from.size(), bytesIn(to, from.size()).data());
    }

    void read(DevicePointer from, std::span<std::byte> to) override {
        std::copy_n(bytesIn(from, to.size()).data(), to.size(), to.data());
    }

    std::uint32_t residentBlocks(const LaunchRequest& request) override {
        return sim::residentBlocksOf(m_model, request);
    }

private:
    LaunchResult run(const LaunchRequest& request, const std::stop_token& stop) override {
        if (request.mode != LaunchMode::Summarized)
            return runAsPlanned(request, stop);
        LaunchRequest planned = request;
        Strategy& strategy = planned.shadow.strategy;
        if (strategy != Strategy::ScheduledGrid)
            strategy = std::max(strategy, programOf(request, stepsFor(strategy)).leastStrategy);
        // Under the random schedule one block's turns depend on the others'.
        if (strategy == Strategy::ScheduledBlocks && request.options.schedule == Schedule::Random)
            strategy = Strategy::ScheduledGrid;
        if (strategy == Strategy::ScheduledGrid)
            planned.shadow.leastBytesWithoutWords = ShadowPlan::kEveryBufferHasWords;
        return runAsPlanned(planned, stop);
    }

    LaunchResult runAsPlanned(const LaunchRequest& request, const std::stop_token& stop) {
        const Strategy strategy =
            request.mode == LaunchMode::Summarized ? request.shadow.strategy : Strategy::ScheduledGrid;
        const PhaseTimer timer("kernel");
        if (request.maySuspend && request.mode == LaunchMode::Logged) {
            const auto launch = std::make_shared<SuspendableLaunch>(
                m_model, request, programOf(request, sim::Steps::AsInCode), m_memory, stop);
            LaunchResult result = launch->resume(kFirstPatience, request.options.timeout);
            result.rest = result.suspension == Suspension::None ? nullptr : launch;
            return result;
        }
        sim::Execution execution(m_model, request, programOf(request, stepsFor(strategy)), m_memory);
        const auto begin = std::chrono::steady_clock::now();
        if (request.mode == LaunchMode::Summarized)
            execution.summarizer.emplace(execution, m_shadow.prepare(request, residentBlocks(request)));
        if (strategy != Strategy::ScheduledGrid)
            sim::runBlocksInParallel(execution, stop);
        else
            sim::makeGridRun(execution, stop)->run(std::nullopt);
        if (execution.summarizer)
            m_shadow.collect(execution.summarizer->state(), execution.result);
        execution.result.elapsed = std::chrono::steady_clock::now() - begin;
        completeResult(execution);
        return std::move(execution.result);
    }

    const sim::Program& programOf(const LaunchRequest& request, sim::Steps steps) {
        sim::Program& program = m_programs[{request.kernel.get(), request.options.build, steps}];
        if (!program.kernel)
            program = sim::decode(request.kernel, request.options.build, steps);
        return program;
    }

    /// Scratch memory has the host's own addresses, so that the shadow check can follow its pointers.
    std::span<std::byte> bytesIn(DevicePointer begin, std::size_t sizeBytes) {
        if (const auto after = m_scratch.upper_bound(begin); after != m_scratch.begin()) {
            const auto& [first, scratch] = *std::prev(after);
            if (const std::uint64_t offset = indexOf(begin) - indexOf(first);
                offset + sizeBytes <= scratch.size())
                return scratch.span().subspan(offset, sizeBytes);
        }
        const AddressSpace::Place place = m_memory.space.locateRange(begin, sizeBytes);
        return m_memory.allocations[place.allocation].span().subspan(place.offsetBytes, sizeBytes);
    }

    DeviceInfo m_model;
    sim::GlobalMemory m_memory{AddressSpace(AddressSpace::kUsualBase)};
    /// Each keeps its kernel alive. The next run often has the same ones.
    std::map<std::tuple<const Kernel*, Build, sim::Steps>, sim::Program> m_programs;
    std::map<DevicePointer, ZeroedBytes> m_scratch;
    ShadowMemory m_shadow{*this};
};

} // namespace

std::unique_ptr<Device> makeSimulator(DeviceInfo model) {
    return std::make_unique<Simulator>(std::move(model));
}

} // namespace blockscope
