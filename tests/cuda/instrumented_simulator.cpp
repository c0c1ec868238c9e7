#include "tests/cuda/instrumented_simulator.h"

#include "gpu/cuda/instrumenter.h"
#include "gpu/cuda/log_protocol.h"
#include "gpu/cuda/visit_counters.h"
#include "gpu/device/kernel.h"
#include "gpu/device/shadow/shadow_memory.h"
#include "gpu/ptx/passes/flatten.h"
#include "gpu/ptx/syntax/parser.h"
#include "gpu/sim/simulator.h"
#include "tests/harness/temporary_folder.h"

#include <gtest/gtest.h>

namespace blockscope {
namespace {

constexpr std::uint64_t kTestLogCapacity = 400'000;
constexpr std::size_t kTestVisitsBytes = 1 << 20;

void expectAssembles(const std::string& text) {
    if (!std::filesystem::exists(BLOCKSCOPE_PTXAS))
        return;
    const TemporaryFolder folder;
    folder.write("logged.ptx", text);
    const std::string command = std::string("'") + BLOCKSCOPE_PTXAS + "' -O0 -arch=sm_75 -o /dev/null '" +
                                folder.pathOf("logged.ptx") + "'";
    EXPECT_EQ(std::system(command.c_str()), 0);
}

/// The log and the shadow are ordinary buffers of the simulator, at addresses that the kernel's own never
/// get.
class InstrumentedSimulator final : public Device {
public:
    InstrumentedSimulator(DeviceInfo model, bool alwaysOutlines)
        : m_model(std::move(model)), m_alwaysOutlines(alwaysOutlines) {
        reset();
    }

    [[nodiscard]] const DeviceInfo& info() const override { return m_model; }
    [[nodiscard]] std::uint32_t timerTick() override { return 1; }
    [[nodiscard]] bool isLost() const override { return false; }
    [[nodiscard]] const AddressSpace& addressSpace() const override { return m_space; }
    DevicePointer allocate(std::size_t sizeBytes, std::optional<DevicePointer> at) override {
        return m_inner->allocate(sizeBytes, m_space.add(sizeBytes, at));
    }
    void release(DevicePointer allocation) override {
        m_space.remove(allocation);
        m_inner->release(allocation);
    }
    void freeAll() override { reset(); }
    DevicePointer allocateScratch(std::size_t sizeBytes) override {
        return m_inner->allocate(sizeBytes, m_scratchSpace.add(sizeBytes));
    }
    void releaseScratch(DevicePointer /*scratch*/) noexcept override {}
    void copy(DevicePointer to, DevicePointer from, std::size_t sizeBytes) override {
        m_inner->copy(to, from, sizeBytes);
    }
    void clear(DevicePointer begin, std::size_t sizeBytes) override { m_inner->clear(begin, sizeBytes); }
    void write(DevicePointer to, std::span<const std::byte> from) override { m_inner->write(to, from); }
    void read(DevicePointer from, std::span<std::byte> to) override { m_inner->read(from, to); }
    std::uint32_t residentBlocks(const LaunchRequest& request) override {
        return m_inner->residentBlocks(request);
    }

private:
    void reset() {
        m_shadow.release();
        m_inner = makeSimulator(m_model);
        m_space.clear();
        m_scratchSpace.clear();
        while (m_scratchSpace.allocations().size() < AddressSpace::kMostAllocations / 2)
            m_scratchSpace.add(0);
        m_control = m_inner->allocate(sizeof(cuda::ControlBlock), m_scratchSpace.add(0));
        m_visits = m_inner->allocate(kTestVisitsBytes, m_scratchSpace.add(0));
        m_log = m_inner->allocate(kTestLogCapacity * sizeof(Event), m_scratchSpace.add(0));
    }

    LaunchResult run(const LaunchRequest& request, const std::stop_token& stop) override {
        const bool isSummarized = request.mode == LaunchMode::Summarized;
        const std::uint64_t capacity = std::min(request.options.maxEvents, kTestLogCapacity);
        cuda::LogArguments log = cuda::makeLogArguments(m_space, request.options, m_control, m_log, capacity);
        const cuda::VisitCounters counters(request);
        counters.place(m_visits, log);
        clear(m_visits, counters.sizeBytes());
        const auto control = cuda::makeControlBlock(
            m_space, log,
            isSummarized ? m_shadow.prepare(request, residentBlocks(request)) : shadow::State());
        write(m_control, std::as_bytes(std::span(control.get(), 1)));

        LaunchRequest plain = request;
        plain.kernel = instrumented(request);
        plain.mode = LaunchMode::Plain;
        plain.options.timeout = std::chrono::minutes(2);
        plain.arguments.push_back(bytesOf(log));
        const LaunchResult ran = m_inner->launch(plain, stop);
        EXPECT_EQ(ran.end, LaunchEnd::Finished) << ran.detail;

        read(m_control, std::as_writable_bytes(std::span(control.get(), 1)));
        std::vector<Event> events(std::min(control->cursor, capacity));
        read(m_log, std::as_writable_bytes(std::span(events)));
        LaunchResult result =
            cuda::interpretLog(request, std::move(events), control->cursor, control->shadow.blocksDone, {});
        if (isSummarized)
            m_shadow.collect(control->shadow, result);
        Bytes visits(counters.sizeBytes());
        read(m_visits, visits);
        result.visits = counters.read(visits);
        result.output = ran.output;
        result.lostPrints = ran.lostPrints;
        return result;
    }

    std::shared_ptr<const Kernel> instrumented(const LaunchRequest& request) {
        cuda::KernelForm form = cuda::formFor(request);
        form.isOutlined |= m_alwaysOutlines;
        form.isSplit |= form.isOutlined;
        const std::string text = cuda::instrument(*request.kernel, form);
        std::shared_ptr<const Kernel>& kernel = m_kernels[text];
        if (!kernel) {
            expectAssembles(text);
            const ptx::Module module = ptx::parse(text);
            kernel = std::make_shared<Kernel>(ptx::flatten(module, module.functions.back(), {}));
        }
        return kernel;
    }

    DeviceInfo m_model;
    bool m_alwaysOutlines;
    std::unique_ptr<Device> m_inner;
    AddressSpace m_space{AddressSpace::kUsualBase};
    AddressSpace m_scratchSpace{AddressSpace::kUsualBase};
    DevicePointer m_control{};
    DevicePointer m_log{};
    DevicePointer m_visits{};
    ShadowMemory m_shadow{*this};
    std::map<std::string, std::shared_ptr<const Kernel>> m_kernels;
};

} // namespace

std::unique_ptr<Device> makeInstrumentedSimulator(const DeviceInfo& model, bool alwaysOutlines) {
    return std::make_unique<InstrumentedSimulator>(model, alwaysOutlines);
}

} // namespace blockscope
