#include "app/session/run/run_form.h"

#include "app/session/run/kernel_files.h"
#include "gpu/device/device_model.h"
#include "gpu/platform/file_status.h"
#include "gpu/run/backend_choice.h"
#include "gpu/run/recordings.h"
#include "gpu/scenario/real_choices.h"
#include "gpu/source/numeric_macros.h"
#include "gpu/support/error.h"

namespace blockscope {
namespace {

/// Empty if there is no recording, or if more than the sliders and the jitter are set otherwise.
std::optional<RunRequest> fittedToRecording(RunRequest request, const Variant* variant) {
    const Recording* recording = variant ? findRecording(request.target, variant->id) : nullptr;
    request.parameters.clear();
    request.jitterNs.reset();
    return recording && recording->optionAtOdds(request).empty() ? std::optional(request) : std::nullopt;
}

/// Those that mean something for one target only.
void takeChoicesOf(const RunRequest& other, RunRequest& request) {
    request.variant = other.variant;
    request.parameters = other.parameters;
    request.choices = other.choices;
    request.reference = other.reference;
    request.program = other.program;
}

NamedValues macroValuesIn(const SourceFile& source) {
    NamedValues values;
    for (const NumericMacro& macro : numericMacros(source.text))
        values[macro.name] = macro.value;
    return values;
}

void fixSliders(RunPlan& plan) {
    plan.request.parameters = plan.recording->parameters();
    plan.settings.defaultJitterNs = plan.recording->run.jitterNs;
    for (const Parameter& parameter : plan.variant->parameters) {
        const std::int64_t value = plan.request.parameters[parameter.id];
        plan.settings.sliders.push_back(
            {.id = parameter.id, .label = parameter.label, .min = value, .max = value, .value = value});
    }
}

} // namespace

RunPlan planRun(std::shared_ptr<const Scenario> scenario, const RunRequest& wanted, const GpuStatus& gpu,
                OutOfRange policy) {
    RunPlan plan{.scenario = std::move(scenario), .request = wanted};
    plan.variant = plan.scenario ? &plan.scenario->variant(wanted.variant) : nullptr;
    if (wanted.recording && policy == OutOfRange::Clamp) {
        const std::optional<RunRequest> fitted = fittedToRecording(wanted, plan.variant);
        plan.request = fitted.value_or(wanted);
        plan.request.recording = fitted.has_value();
    }
    plan.device = chooseDevice(plan.request, gpu);
    if (plan.request.recording) {
        plan.recording = &requireRecording(plan.request);
        plan.request.backend.reset();
        fixSliders(plan);
        return plan;
    }
    if (plan.variant) {
        plan.settings = settingsFor(*plan.variant, plan.device, wanted.parameters, policy);
        plan.request.parameters = plan.settings.requested();
    }
    if (gpu.device && mayUseGpu(plan.request) && plan.device.backend == Backend::Simulator)
        plan.unsuitableGpu = gpuFor(plan.request, gpu);
    plan.request.backend = plan.device.backend;
    return plan;
}

RunForm::RunForm(QObject* parent) : QObject(parent) {
    for (const auto& scenario : builtInScenarios())
        m_scenarios.push_back({scenario->id, scenario});
    for (const DeviceInfo& model : builtInDeviceModels())
        m_deviceModels.push_back({model.id, model});
}

void RunForm::start(const RunRequest& request) {
    emit starting(request);
    m_wanted = request;
    m_ownMacros.clear();
    if (opensAsKernelFile(request)) {
        if (!isPasted(request))
            m_wanted.target = OpenedProgram::ofRequest(request).target;
        if (!isOfKernelFile())
            m_kernelFiles.insert(m_kernelFiles.begin(), m_wanted);
    } else if (request.isProgram()) {
        const OpenedProgram opened = OpenedProgram::ofRequest(request);
        std::erase_if(m_programs, [&](const OpenedProgram& each) { return each.target == opened.target; });
        m_programs.insert(m_programs.begin(), opened);
        m_wanted.target = opened.target;
        forgetKernelFile(opened.target);
        emit programOpened();
    }
    replan(Pace::AtOnce, OutOfRange::Reject);
}

void RunForm::setGpu(const GpuStatus& gpu) {
    m_gpu = gpu;
    if (m_postponed)
        replan(Pace::AtOnce, *m_postponed);
    else
        emit changed();
}

const OpenedProgram* RunForm::program() const {
    const auto found = std::ranges::find(m_programs, m_wanted.target, &OpenedProgram::target);
    return found == m_programs.end() || isOfKernelFile() ? nullptr : &*found;
}

bool RunForm::isOfKernelFile() const {
    return std::ranges::count(m_kernelFiles, m_wanted.target, &RunRequest::target) > 0;
}

std::vector<Setting> RunForm::sliders() const {
    return !m_plan            ? std::vector<Setting>()
           : m_plan->scenario ? m_plan->settings.sliders
                              : m_programSliders.sliders();
}

std::vector<Guess> RunForm::guesses() const {
    return !m_plan           ? std::vector<Guess>()
           : m_plan->variant ? m_plan->variant->guesses
                             : m_programSliders.realSliders();
}

RunRequest RunForm::request() const {
    const OpenedProgram* opened = program();
    return opened ? opened->appliedTo(m_wanted) : m_wanted;
}

RunRequest RunForm::requestWith(const std::string& id, std::int64_t value) const {
    RunRequest moved = m_wanted;
    moved.parameters[id] = value;
    return planRun(m_plan->scenario, moved, m_gpu.value_or(GpuStatus()), OutOfRange::Clamp).request;
}

void RunForm::openPasted(const std::string& name, const std::string& text) {
    forgetKernelFile(name);
    m_kernelFiles.insert(m_kernelFiles.begin(), {.target = name, .edits = {{name, text}}});
    pickTarget(name);
}

void RunForm::forgetKernelFile(const std::string& target) {
    std::erase_if(m_kernelFiles, [&target](const RunRequest& each) { return each.target == target; });
}

void RunForm::openProgram(OpenedProgram opened) {
    if (const auto known = std::ranges::find(m_programs, opened.target, &OpenedProgram::target);
        known != m_programs.end()) {
        known->options.sources = opened.options.sources;
        opened = *known;
        m_programs.erase(known);
    }
    // The scripts of one user mostly need one interpreter.
    for (const OpenedProgram& earlier : m_programs)
        if (!opened.options.python)
            opened.options.python = earlier.options.python;
    m_programs.insert(m_programs.begin(), opened);
    emit programOpened();
    pickTarget(opened.target);
}

void RunForm::editProgram(const std::function<void(OpenedProgram&)>& edit) {
    if (const auto found = std::ranges::find(m_programs, m_wanted.target, &OpenedProgram::target);
        found != m_programs.end() && !isOfKernelFile())
        edit(*found);
}

void RunForm::clearTarget() {
    m_wanted.target.clear();
    m_plan.reset();
    m_postponed.reset();
    emit changed();
}

void RunForm::pickTarget(const std::string& target) {
    const auto known = std::ranges::find(m_kernelFiles, target, &RunRequest::target);
    takeChoicesOf(known == m_kernelFiles.end() ? RunRequest() : *known, m_wanted);
    if (known != m_kernelFiles.end() && isPasted(*known))
        m_wanted.edits = known->edits;
    m_wanted.target = target;
    m_wanted.loggedBlocks.reset();
    m_ownMacros.clear();
    m_wanted.jitterNs.reset();
    m_wanted.seed.reset();
    replan();
}

void RunForm::pickVariant(const std::string& variant) {
    m_wanted.variant = variant;
    replan();
}

void RunForm::setParameter(const std::string& id, std::int64_t value, Pace pace) {
    if (const auto arguments = program() ? m_programSliders.argumentsWith(id, value) : std::nullopt)
        editProgram([&arguments](OpenedProgram& opened) { opened.options.arguments = *arguments; });
    else
        m_wanted.parameters[id] = value;
    replan(pace);
}

void RunForm::resetSliders() {
    m_wanted.parameters.clear();
    replan();
}

void RunForm::setChoice(const std::string& key, const std::string& value, Pace pace) {
    RunRequest changed = m_wanted;
    changed.choices[key] = value;
    if (value.empty())
        changed.choices.erase(key);
    else if (program())
        std::ignore = realChoiceIn(key, value);
    else
        std::ignore = scenarioOfKernelFile(changed, false);
    m_wanted = changed;
    replan(pace);
}

void RunForm::pickReference(const std::string& reference) {
    m_wanted.reference = reference;
    editProgram([&reference](OpenedProgram& opened) { opened.reference = reference; });
    replan();
}

void RunForm::setJitter(std::uint32_t jitterNs, Pace pace) {
    m_wanted.jitterNs = jitterNs;
    replan(pace);
}

void RunForm::pickDevice(const std::optional<std::string>& model) {
    m_wanted.backend = model ? Backend::Simulator : Backend::Gpu;
    m_wanted.deviceModel = model;
    m_wanted.recording = false;
    // Each model has a schedule of its own, and the other options suit one back end only.
    m_wanted.schedule.reset();
    if (model) {
        m_wanted.jitterNs.reset();
        m_wanted.repeat.reset();
    }
    replan();
}

void RunForm::pickRecording() {
    m_wanted = {.target = m_wanted.target,
                .variant = m_wanted.variant,
                .parameters = m_wanted.parameters,
                .timeoutSeconds = m_wanted.timeoutSeconds,
                .edits = m_wanted.edits,
                .expectsFromEdits = m_wanted.expectsFromEdits,
                .recording = true};
    replan();
}

void RunForm::pickSchedule(Schedule schedule) {
    m_wanted.schedule = schedule;
    replan();
}

void RunForm::pickBuild(Build build) {
    m_wanted.build = build;
    replan();
}

void RunForm::amend(const std::function<void(RunRequest&)>& change, Pace pace) {
    change(m_wanted);
    replan(pace);
}

void RunForm::runAgain() {
    m_wanted.seed = m_wanted.seed.value_or(RunInfo().seed) + 1;
    replan();
}

void RunForm::rerun() {
    replan();
}

void RunForm::classifyTarget() {
    const std::string target = m_wanted.target;
    if (!isCudaFile(target) || isPasted(m_wanted))
        return;
    const auto opened = std::ranges::find(m_programs, target, &OpenedProgram::target);
    const bool isKnown = opened != m_programs.end() || isOfKernelFile();
    const bool hasKernels =
        opensAsKernelFile(opened == m_programs.end() ? m_wanted : opened->appliedTo(m_wanted));
    // An editor may be in the middle of saving it.
    if (isKnown && (hasKernels == isOfKernelFile() || !mayRead(target)))
        return;
    if (isKnown || !hasKernels) {
        takeChoicesOf({}, m_wanted);
        m_wanted.edits.clear();
        m_plan.reset();
    }
    forgetKernelFile(target);
    if (hasKernels) {
        m_kernelFiles.insert(m_kernelFiles.begin(), m_wanted);
    } else if (opened == m_programs.end()) {
        m_programs.insert(m_programs.begin(), OpenedProgram::ofFile(target));
    }
    emit programOpened();
}

void RunForm::followOwnMacros(const NamedValues& values) {
    for (const auto& [name, before] : m_ownMacros)
        if (const auto now = values.find(name); now == values.end() || now->second != before)
            m_wanted.parameters.erase(name);
    m_ownMacros = values;
}

void RunForm::readProgramSliders(OutOfRange policy) {
    m_programSliders = {*program(), request()};
    std::erase_if(m_wanted.choices, [&](const auto& choice) {
        return policy == OutOfRange::Clamp &&
               std::ranges::count(m_programSliders.realSliders(), choice.first, &Guess::key) == 0;
    });
    const NamedValues chosen = m_wanted.parameters;
    const NamedValues& own = m_programSliders.ownValues();
    followOwnMacros(own);
    if (policy == OutOfRange::Clamp)
        std::erase_if(m_wanted.parameters, [&own](const auto& each) { return !own.contains(each.first); });
    if (m_wanted.parameters != chosen)
        m_programSliders = {*program(), request()};
}

std::shared_ptr<const Scenario> RunForm::offerWanted(OutOfRange policy) {
    if (const auto& model = m_wanted.deviceModel;
        model && std::ranges::count(m_deviceModels, *model, &Offer<DeviceInfo>::name) == 0)
        m_deviceModels.push_back({*model, loadDeviceModel(*model)});
    if (program()) {
        readProgramSliders(policy);
        return nullptr;
    }
    if (const auto known = std::ranges::find(m_kernelFiles, m_wanted.target, &RunRequest::target);
        known != m_kernelFiles.end()) {
        *known = m_wanted;
        auto inferred = scenarioOfKernelFile(m_wanted, policy == OutOfRange::Clamp);
        followOwnMacros(macroValuesIn(inferred->source));
        return inferred;
    }
    // Read anew each time, as the server does, so that the sliders follow a folder that is being edited.
    auto scenario = loadScenario(m_wanted.target);
    const auto offer = std::ranges::find(m_scenarios, m_wanted.target, &ScenarioOffers::value_type::name);
    if (offer == m_scenarios.end())
        m_scenarios.push_back({m_wanted.target, scenario});
    else
        offer->thing = scenario;
    return scenario;
}

void RunForm::replan(Pace pace, OutOfRange policy) {
    m_postponed.reset();
    try {
        classifyTarget();
        emit aboutToPlan(m_wanted);
        const auto scenario = offerWanted(policy);
        if (!m_gpu && mayUseGpu(m_wanted)) {
            m_postponed = policy;
            m_plan.reset();
            emit needsGpuStatus();
        } else {
            m_plan = planRun(scenario, request(), m_gpu.value_or(GpuStatus()), policy);
            emit wantsRun(m_plan->request, pace);
        }
    } catch (const Error& error) {
        // The controls of another scenario would ask for things that this one lacks.
        if (m_plan && m_plan->request.target != m_wanted.target)
            m_plan.reset();
        emit failed(Problem::of(error));
    }
    emit changed();
}

} // namespace blockscope
