#include "tests/cuda/instrumented_simulator.h"

#include "gpu/cuda/instrumenter.h"
#include "gpu/cuda/log_protocol.h"
#include "gpu/device/kernel.h"
#include "gpu/ptx/passes/flatten.h"
#include "gpu/ptx/syntax/parser.h"
#include "gpu/sim/simulator.h"
#include "tests/harness/temporary_folder.h"

#include <gtest/gtest.h>

namespace blockscope {
namespace {

constexpr std::uint64_t kTestLogCapacity = 400'000;

void expectAssembles(const std::string& text) {
    if (!std::filesystem::exists(BLOCKSCOPE_PTXAS))
        return;
    const TemporaryFolder folder;
    folder.write("logged.ptx", text);
    const std::string command = std::string("'") + BLOCKSCOPE_PTXAS + "' -O0 -arch=sm_75 -o /dev/null '" +
                                folder.pathOf("logged.ptx") + "'";
    EXPECT_EQ(std::system(command.c_str()), 0);
}

class InstrumentedSimulator final : public Device {
public:
    explicit InstrumentedSimulator(const DeviceInfo& model) : m_inner(makeSimulator(model)) {}

    [[nodiscard]] const DeviceInfo& info() const override { return m_inner->info(); }
    [[nodiscard]] std::uint32_t timerTick() override { return 1; }
    [[nodiscard]] bool isLost() const override { return false; }
    [[nodiscard]] const AddressSpace& addressSpace() const override { return m_inner->addressSpace(); }
    DevicePointer allocate(std::size_t sizeBytes, std::optional<DevicePointer> at) override {
        return m_inner->allocate(sizeBytes, at);
    }
    void release(DevicePointer allocation) override { m_inner->release(allocation); }
    void freeAll() override { m_inner->freeAll(); }
    void write(DevicePointer to, std::span<const std::byte> from) override { m_inner->write(to, from); }
    void read(DevicePointer from, std::span<std::byte> to) override { m_inner->read(from, to); }
    std::uint32_t residentBlocks(const LaunchRequest& request) override {
        return m_inner->residentBlocks(request);
    }

    /// The launch runs on a copy of memory that also has room for the log, so allocation numbers stay the
    /// same.
    LaunchResult launch(const LaunchRequest& request, const std::stop_token& stop) override {
        const auto scratch = makeSimulator(info());
        std::vector<std::pair<DevicePointer, Bytes>> buffers;
        for (const auto& [begin, sizeBytes] : addressSpace().allocations()) {
            auto& [pointer, contents] = buffers.emplace_back(scratch->allocate(sizeBytes), Bytes(sizeBytes));
            read(pointer, contents);
            scratch->write(pointer, contents);
        }
        const std::uint64_t capacity = std::min(request.options.maxEvents, kTestLogCapacity);
        const DevicePointer control = scratch->allocate(sizeof(cuda::ControlBlock));
        const DevicePointer log = scratch->allocate(capacity * sizeof(Event));
        scratch->write(control, bytesOf(*cuda::makeControlBlock(addressSpace())));

        LaunchRequest plain = request;
        plain.kernel = instrumented(request);
        plain.mode = LaunchMode::Plain;
        plain.options.timeout = std::chrono::minutes(2);
        plain.arguments.push_back(
            bytesOf(cuda::makeLogArguments(addressSpace(), request.options, control, log, capacity)));
        const LaunchResult ran = scratch->launch(plain, stop);
        EXPECT_EQ(ran.end, LaunchEnd::Finished) << ran.detail;

        for (auto& [pointer, contents] : buffers) {
            scratch->read(pointer, contents);
            write(pointer, contents);
        }
        std::uint64_t cursor = 0;
        scratch->read(control, std::as_writable_bytes(std::span(&cursor, 1)));
        std::vector<Event> events(std::min(cursor, capacity));
        scratch->read(log, std::as_writable_bytes(std::span(events)));
        LaunchResult result = cuda::interpretLog(request, std::move(events), cursor, {});
        result.output = ran.output;
        result.lostPrints = ran.lostPrints;
        return result;
    }

private:
    std::shared_ptr<const Kernel> instrumented(const LaunchRequest& request) {
        const std::string text = cuda::instrument(*request.kernel, request.mode);
        std::shared_ptr<const Kernel>& kernel = m_kernels[text];
        if (!kernel) {
            expectAssembles(text);
            const ptx::Module module = ptx::parse(text);
            kernel = std::make_shared<Kernel>(ptx::flatten(module, module.functions.back(), {}));
        }
        return kernel;
    }

    std::unique_ptr<Device> m_inner;
    std::map<std::string, std::shared_ptr<const Kernel>> m_kernels;
};

} // namespace

std::unique_ptr<Device> makeInstrumentedSimulator(const DeviceInfo& model) {
    return std::make_unique<InstrumentedSimulator>(model);
}

} // namespace blockscope
