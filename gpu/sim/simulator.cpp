#include "gpu/sim/simulator.h"

#include "gpu/sim/schedule/scheduler.h"
#include "gpu/support/phase_timer.h"

#include <algorithm>

namespace blockscope {
namespace {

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
        m_memory.allocations[m_memory.space.numberOf(pointer)] = Bytes((sizeBytes + 15) / 16 * 16);
        return pointer;
    }

    void release(DevicePointer allocation) override {
        m_memory.allocations[m_memory.space.remove(allocation)] = Bytes();
    }

    void freeAll() override {
        m_memory.space.clear();
        m_memory.allocations.clear();
        m_programs.clear();
    }

    void write(DevicePointer to, std::span<const std::byte> from) override {
        std::copy_n(from.data(), from.size(), bytesIn(to, from.size()).data());
    }

    void read(DevicePointer from, std::span<std::byte> to) override {
        std::copy_n(bytesIn(from, to.size()).data(), to.size(), to.data());
    }

    std::uint32_t residentBlocks(const LaunchRequest& request) override {
        return m_model.residentBlocks(request.config.block.count(), request.kernel->staticSharedBytes() +
                                                                        request.config.dynamicSharedBytes);
    }

    LaunchResult launch(const LaunchRequest& request, const std::stop_token& stop) override {
        const PhaseTimer timer("kernel");
        auto decoded = m_programs.find(request.kernel.get());
        if (decoded == m_programs.end())
            decoded =
                m_programs.emplace(request.kernel.get(), sim::decode(request.kernel, request.options.build))
                    .first;
        const sim::Program& program = decoded->second;
        const LaunchOptions& options = request.options;
        sim::Execution execution{
            m_model,
            request,
            program,
            m_memory,
            options.schedule.value_or(m_model.defaultSchedule),
            Random(options.seed),
            sim::PrintfBuffer(options.printfBufferBytes.value_or(m_model.printfBufferBytes)),
            Bytes(program.parameterBytes)};
        for (std::size_t i = 0; i < program.parameterOffsets.size(); ++i)
            std::ranges::copy(request.arguments.at(i),
                              execution.parameters.begin() + program.parameterOffsets[i]);
        const auto begin = std::chrono::steady_clock::now();
        sim::runGrid(execution, stop);
        execution.result.elapsed = std::chrono::steady_clock::now() - begin;
        execution.result.output = execution.prints.text();
        execution.result.lostPrints = execution.prints.lostRecords();
        return std::move(execution.result);
    }

private:
    std::span<std::byte> bytesIn(DevicePointer begin, std::size_t sizeBytes) {
        const AddressSpace::Place place = m_memory.space.locateRange(begin, sizeBytes);
        return std::span(m_memory.allocations[place.allocation]).subspan(place.offsetBytes, sizeBytes);
    }

    DeviceInfo m_model;
    sim::GlobalMemory m_memory{AddressSpace(AddressSpace::kUsualBase)};
    std::map<const Kernel*, sim::Program> m_programs;
};

} // namespace

std::unique_ptr<Device> makeSimulator(DeviceInfo model) {
    return std::make_unique<Simulator>(std::move(model));
}

} // namespace blockscope
