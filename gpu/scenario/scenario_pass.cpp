#include "gpu/scenario/scenario_pass.h"

#include "gpu/compile/compiler.h"
#include "gpu/ptx/syntax/names.h"
#include "gpu/scenario/argument_bytes.h"
#include "gpu/scenario/array_files.h"
#include "gpu/scenario/buffer_views.h"
#include "gpu/scenario/scenario_ptx.h"
#include "gpu/support/error.h"
#include "gpu/support/wording.h"

#include <algorithm>
#include <utility>

namespace blockscope {
namespace {

constexpr std::int64_t kMostRepeats = 100'000;
constexpr std::int64_t kMostLaunches = 200'000;

std::uint32_t launchSize(const Expression& size, const NamedValues& values) {
    return static_cast<std::uint32_t>(size.evaluate(values, 0, std::numeric_limits<std::uint32_t>::max()));
}

Dim3 launchExtent(const std::vector<Expression>& sizes, const NamedValues& values) {
    const auto size = [&](std::size_t axis) {
        return axis < sizes.size() ? launchSize(sizes[axis], values) : 1;
    };
    return {size(0), size(1), size(2)};
}

} // namespace

ScenarioPass::ScenarioPass(const ScenarioRun& run, const ParsedPtx& ptx, Residencies& residencies,
                           Device& device, const LaunchOptions& options, const std::stop_token& stop)
    : m_run(run), m_ptx(ptx), m_residencies(residencies), m_recorder(device, ptx.module, options, stop),
      m_values(run.settings.values()) {
    m_values.merge(deviceValues(device.info()));
}

Buffer ScenarioPass::describe(const BufferPlan& plan) {
    Buffer buffer{
        .name = plan.name, .type = plan.type, .initialized = plan.initialized, .tolerance = plan.tolerance};
    const auto& launches = m_run.variant.launches;
    const auto user = std::ranges::find_if(launches, [&](const auto& each) { return each.takes(plan.name); });
    const bool needsResidency =
        std::ranges::any_of(plan.shape, [](const Expression& size) { return size.uses("resident_blocks"); });
    const NamedValues values =
        needsResidency ? withResidency(user == launches.end() ? launches.front() : *user) : m_values;
    for (const Expression& size : plan.shape) {
        buffer.shape.push_back(size.evaluate(values, 1, kMostBufferBytes));
        if (buffer.cellCount() > kMostBufferBytes / sizeOf(plan.type))
            throw Error(plan.where, "buffer '" + plan.name + "' would be larger than 1 GiB",
                        "Choose a smaller size.");
    }
    if (plan.contents && plan.contents->size() != buffer.sizeBytes())
        throw Error(plan.where,
                    "buffer '" + plan.name + "' has " + counted(buffer.cellCount(), "cell") +
                        ", but its file has " + withThousands(plan.contents->size() / sizeOf(plan.type)),
                    "Leave 'shape' out to take the file's.");
    m_describedBytes += buffer.sizeBytes();
    if (m_describedBytes > kMostScenarioBytes)
        throw Error(plan.where,
                    "with '" + plan.name + "', the buffers would take over " + limitText(kMostScenarioBytes),
                    "Choose smaller sizes.");
    return buffer;
}

void ScenarioPass::requireFewLaunches(const std::vector<LaunchPlan>& launches, bool areLogged) {
    std::int64_t count = 0;
    for (const LaunchPlan& plan : launches) {
        count += plan.repeat.evaluate(withResidency(areLogged ? plan : m_run.variant.launches.front()), 0,
                                      kMostRepeats);
        if (count > kMostLaunches)
            throw Error(plan.where,
                        "with this one, there would be over " + withThousands(kMostLaunches) + " launches",
                        "Repeat them less often.");
    }
}

void ScenarioPass::add(Buffer buffer) {
    const SharedBytes contents = std::exchange(buffer.before, {});
    Bytes expected = std::exchange(buffer.expected, {});
    const BufferId id = m_buffers[buffer.name] = m_recorder.allocate(buffer);
    if (!contents.empty())
        m_recorder.write(id, contents);
    if (!expected.empty())
        m_recorder.setExpected(id, std::move(expected));
}

std::map<std::string, Bytes> ScenarioPass::changedVariables() {
    std::map<std::string, Bytes> changed;
    for (const auto& [name, variable] : m_recorder.module({}).variables())
        if (Bytes contents = m_recorder.read(bufferAt(variable.address)); contents != variable.initial)
            changed[name] = std::move(contents);
    return changed;
}

void ScenarioPass::setVariables(const std::map<std::string, Bytes>& variables) {
    for (const auto& [name, contents] : variables)
        if (const ptx::Variable* variable = m_ptx.module->findVariable(name);
            variable != nullptr && variable->sizeBytes() == contents.size())
            m_recorder.write(bufferAt(m_recorder.module({}).addressOf(*variable)), contents);
}

void ScenarioPass::fillConstants() {
    for (const BufferPlan& plan : m_run.variant.constants)
        for (const ptx::Variable& variable : m_ptx.module->variables) {
            if (variable.space == ptx::Space::Shared || ptx::sourceName(variable.name) != plan.name)
                continue;
            const Bytes contents = plan.fill
                                       ? plan.fill->cells(plan.type, variable.sizeBytes() / sizeOf(plan.type),
                                                          plan.name, m_values)
                                       : *plan.contents;
            if (contents.size() != variable.sizeBytes())
                throw Error(plan.where,
                            "'" + plan.name + "' has " + counted(variable.sizeBytes(), "byte") +
                                ", but is given " + withThousands(std::ssize(contents)),
                            "Give it the type and the size that the source declares.");
            setVariables({{variable.name, contents}});
        }
}

void ScenarioPass::runUntraced(const std::vector<LaunchPlan>& launches) {
    requireFewLaunches(launches, false);
    // They fill buffers that are sized for the kernel under study, so they go by its residency.
    for (const LaunchPlan& plan : launches)
        forEachCall(plan, m_run.variant.launches.front(), [this](const KernelCall& call) {
            m_recorder.runUntraced(call);
            return true;
        });
}

void ScenarioPass::runLogged(const std::vector<LaunchPlan>& launches) {
    requireFewLaunches(launches, true);
    for (const LaunchPlan& plan : launches)
        if (!forEachCall(plan, plan,
                         [this](const auto& call) { return m_recorder.runLogged(withRegisters(call)); }))
            return;
}

Trace ScenarioPass::logReference() {
    for (const LaunchPlan& plan : m_run.variant.reference)
        if (!forEachCall(plan, m_run.variant.launches.front(),
                         [this](const auto& call) { return m_recorder.runLogged(call); }))
            break;
    Trace trace = m_recorder.finish();
    trace.ptx = m_ptx.text;
    return trace;
}

BufferId ScenarioPass::bufferAt(DevicePointer address) const {
    return m_recorder.locate(indexOf(address)).value_or(Recorder::Place()).buffer;
}

DevicePointer ScenarioPass::addressOf(const BufferArgument& given, const NamedValues& values,
                                      const std::string& where) {
    const BufferId id = idOf(given.name);
    if (given.view != BufferArgument::View::Address) {
        const auto [view, isNew] = m_views.try_emplace({id, given.view});
        return isNew ? view->second = makeView(m_recorder, id, given.view, where) : view->second;
    }
    const Buffer& buffer = m_recorder.trace().buffer(id);
    const auto cells = static_cast<std::int64_t>(buffer.cellCount());
    return m_recorder.addressOf(id) +
           (given.offset ? given.offset->evaluate(values, 0, cells) * sizeOf(buffer.type) : 0);
}

DevicePointer ScenarioPass::addressOf(const Bytes& fields) {
    const auto [known, isNew] = m_structs.try_emplace(fields);
    if (isNew) {
        const BufferId id = m_recorder.allocate({.name = "struct " + std::to_string(m_structs.size()),
                                                 .type = CellType::UInt8,
                                                 .shape = {std::max<std::size_t>(1, fields.size())}});
        m_recorder.write(id, fields);
        known->second = m_recorder.addressOf(id);
    }
    return known->second;
}

const ptx::Function& ScenarioPass::kernelOf(const LaunchPlan& plan) const {
    try {
        return ptx::findKernel(*m_ptx.module, symbolOfInstance(m_ptx.text, plan.kernelAt(m_values)));
    } catch (const Error& error) {
        throw Error(plan.where, error.cause(), error.nextStep());
    }
}

KernelCall ScenarioPass::blockOf(const LaunchPlan& plan) const {
    return {.kernel = kernelOf(plan).name,
            .config = {.block = launchExtent(plan.block, m_values),
                       .dynamicSharedBytes = launchSize(plan.dynamicSharedBytes, m_values),
                       .largeSharedOptIn = plan.largeSharedOptIn,
                       .cooperative = plan.cooperative}};
}

KernelCall ScenarioPass::withRegisters(KernelCall call) {
    const DeviceInfo& device = m_recorder.device().info();
    const auto [known, isNew] = m_registers.try_emplace(call.kernel);
    if (isNew && m_run.countsRegisters && device.backend == Backend::Simulator &&
        m_recorder.options().build == Build::Optimized)
        known->second = registersIn(m_ptx.text, call.kernel, device);
    call.registersPerThread = known->second;
    return call;
}

NamedValues ScenarioPass::withResidency(const LaunchPlan& plan) {
    NamedValues values = m_values;
    // At least 1, so that a block that fits nowhere is launched, and refused for its real reason.
    if (!m_residencies.contains(&plan))
        m_residencies[&plan] = std::max(1U, m_recorder.residentBlocks(withRegisters(blockOf(plan))));
    values["resident_blocks"] = m_residencies[&plan];
    return values;
}

bool ScenarioPass::forEachCall(const LaunchPlan& plan, const LaunchPlan& sizing,
                               const std::function<bool(const KernelCall&)>& launch) {
    const ptx::Function& kernel = kernelOf(plan);
    KernelCall call = blockOf(plan);
    NamedValues values = withResidency(sizing);
    const std::int64_t repeats = plan.repeat.evaluate(values, 0, kMostRepeats);
    for (std::int64_t index = 0; index < repeats; ++index) {
        values["index"] = index;
        call.config.grid = launchExtent(plan.grid, values);
        const auto ofBuffer = [&](BufferArgument given) {
            if (const auto& pair = plan.swapped; index % 2 == 1 && std::ranges::count(pair, given.name) > 0)
                given.name = pair[given.name == pair[0] ? 1 : 0];
            return addressOf(given, values, plan.where);
        };
        call.arguments = argumentBytes(kernel, plan, values,
                                       {ofBuffer, [this](const Bytes& fields) { return addressOf(fields); }});
        if (!launch(call))
            return false;
    }
    return true;
}

} // namespace blockscope
