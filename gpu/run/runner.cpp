#include "gpu/run/runner.h"

#include "gpu/compile/compiler.h"
#include "gpu/compile/nvcc_build.h"
#include "gpu/compile/script_build.h"
#include "gpu/device/replay.h"
#include "gpu/platform/scratch_folder.h"
#include "gpu/ptx/syntax/parser.h"
#include "gpu/run/backend_choice.h"
#include "gpu/run/expected_values.h"
#include "gpu/run/output_comparison.h"
#include "gpu/run/program_macros.h"
#include "gpu/run/recordings.h"
#include "gpu/run/reference_program.h"
#include "gpu/run/requested_scenario.h"
#include "gpu/run/result_files.h"
#include "gpu/scenario/real_choices.h"
#include "gpu/scenario/scenario_edits.h"
#include "gpu/scenario/scenario_ptx.h"
#include "gpu/sim/simulator.h"
#include "gpu/support/error.h"
#include "gpu/support/wording.h"
#include "gpu/trace/move_text.h"
#include "gpu/trace/trace_validation.h"

#include <algorithm>
#include <ctime>

namespace blockscope {
namespace {

/// Someone is waiting for the picture, and a kernel that prints can take a fifth of a second.
constexpr std::chrono::milliseconds kTimeForDefaultPlainRuns{100};
constexpr std::size_t kModulesKept = 16;
constexpr std::size_t kProgramsKept = 3;

/// A pasted kernel often has a loop that never ends, and its log must fit a laptop.
constexpr std::uint64_t kDefaultKernelFileEvents = 10'000'000;

template <typename Number>
void requireWithin(const char* option, const std::optional<Number>& value, std::int64_t min,
                   std::int64_t max) {
    if (value && (*value < static_cast<Number>(min) || *value > static_cast<Number>(max)))
        throw Error(std::string(option) + " " + std::to_string(*value) + " is out of range",
                    "Choose from " + withThousands(min) + " to " + withThousands(max) + ".");
}

LaunchOptions launchOptionsFor(const RunRequest& request, const DeviceInfo& device) {
    LaunchOptions options;
    options.build = request.build.value_or(options.build);
    options.seed = request.seed.value_or(options.seed);
    options.schedule = request.schedule;
    options.maxEvents = request.maxEvents.value_or(options.maxEvents);
    if (request.isPreview)
        options.maxEvents = options.suspectEvents = std::min(options.maxEvents, kPreviewEvents);
    if (request.timeoutSeconds)
        options.timeout = std::chrono::duration<double>(*request.timeoutSeconds);
    options.jitterNs = device.backend == Backend::Gpu ? request.jitterNs.value_or(0) : 0;
    options.loggedBlocks = request.loggedBlocks;
    if (request.moves)
        options.moves = movesFromText(*request.moves);
    return options;
}

LaunchOptions launchOptionsFor(const RunRequest& request, const Variant& variant, const Settings& settings,
                               const DeviceInfo& device) {
    LaunchOptions options = launchOptionsFor(request, device);
    if (device.backend == Backend::Gpu && !request.jitterNs)
        options.jitterNs = settings.defaultJitterNs;
    if (variant.printfBufferBytes) {
        NamedValues values = settings.values();
        values.merge(deviceValues(device));
        options.printfBufferBytes = variant.printfBufferBytes->evaluate(values, 1, std::int64_t{1} << 30);
    }
    return options;
}

LaunchNotice launchNoticeFor(const ProgressNotice& report) {
    return [report](const Progress& launch) {
        report({RunStage::Launch, launch.launch + 1, launch.kernel, launch.blocksDone, launch.blocks,
                launch.isReplay});
    };
}

void requireAllMovesMade(const ManualRun& manual) {
    if (manual.refusal.empty())
        return;
    const std::array refused{movesFromText(manual.moves).at(manual.movesMade)};
    throw Error("move " + std::to_string(manual.movesMade + 1) + " (" + movesToText(refused) + ")",
                manual.refusal.substr(0, manual.refusal.size() - 1),
                "Run the moves before it to see what can go next.");
}

std::string utcNow() {
    const std::time_t now = std::time(nullptr);
    std::tm parts{};
    gmtime_r(&now, &parts);
    std::array<char, 32> text{};
    return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%SZ", &parts)};
}

} // namespace

void requireSoundLimits(const RunRequest& request) {
    requireWithin("--jitter", request.jitterNs, 0, kMaxJitterNs);
    requireWithin("--repeat", request.repeat, 0, 1'000'000);
    requireWithin("--max-events", request.maxEvents, 1, 4'000'000'000);
    if (request.loggedBlocks && request.loggedBlocks->first > request.loggedBlocks->last)
        throw Error("--blocks ends before it starts", "Write it as in 0-3.");
    if (request.timeoutSeconds && !(*request.timeoutSeconds > 0 && *request.timeoutSeconds <= 86'400))
        throw Error("--timeout is out of range", "Choose more than 0 and at most 86,400 seconds.");
}

ProgramSources programSourcesOf(const RunRequest& request) {
    ProgramSources sources{
        {request.target}, request.program.compilerFlags, request.edits, request.parameters};
    sources.files.insert(sources.files.end(), request.program.sources.begin(), request.program.sources.end());
    sources.python = request.program.python.value_or("");
    if (!request.choices.empty())
        sources.realMacros = chosenReals(realMacrosOfProgram(request), request.choices);
    sources.device = [request] {
        GpuStatus gpu = mayUseGpu(request) ? gpuStatus() : GpuStatus();
        gpu.nvccVersion = nvccStatus().version;
        return chooseDevice(request, gpu);
    };
    return sources;
}

const GpuStatus& Runner::openedGpu() {
    if (m_gpuStatus)
        return *m_gpuStatus;
    GpuStatus& status = m_gpuStatus.emplace(gpuStatus());
    try {
        m_gpu = openGpu();
    } catch (const Error& error) {
        status.device.reset();
        status.problem = error.cause();
        status.nextStep = error.nextStep();
    }
    return status;
}

GpuStatus Runner::gpu() {
    GpuStatus status = openedGpu();
    status.nvccVersion = nvccStatus().version;
    status.nvrtcVersion = compilerStatus().version;
    return status;
}

GpuStatus Runner::gpu(const RunRequest& request) {
    GpuStatus status = mayUseGpu(request) ? openedGpu() : GpuStatus();
    if (status.device && request.isProgram())
        status.nvccVersion = nvccStatus().version;
    else if (status.device && hasOwnKernels(request))
        status.nvrtcVersion = compilerStatus().version;
    return status;
}

DeviceInfo Runner::deviceFor(const RunRequest& request) {
    return chooseDevice(request, gpu(request));
}

Trace Runner::run(const RunRequest& request, const std::stop_token& stop, const PlainRunNotice& afterPlainRun,
                  const ProgressNotice& onProgress) {
    requireSoundLimits(request);
    if (request.recording)
        return requireRecording(request).trace();
    const ProgressNotice report = onProgress ? onProgress : [](const RunProgress&) {};
    report({.stage = RunStage::Compiling});
    Trace trace = request.isProgram() ? judgeProgram(request, stop, report)
                                      : traceScenario(request, stop, afterPlainRun, report);
    if (trace.manual && !request.pausesAtRefusal)
        requireAllMovesMade(*trace.manual);
    trace.run.date = utcNow();
    return trace;
}

Detail Runner::replay(const Trace& trace, const DetailRequest& wanted, const RunRequest& request,
                      const std::stop_token& stop, const ProgressNotice& onProgress) {
    requireSoundLimits(request);
    validateDetail(trace, {wanted});
    const DeviceInfo info = deviceFor(request);
    LaunchOptions options = launchOptionsFor(request, info);
    options.timeout =
        std::chrono::duration<double>(request.timeoutSeconds.value_or(kDefaultProgramTimeoutSeconds));
    if (onProgress)
        options.onProgress = launchNoticeFor(onProgress);
    Detail detail = fetchDetail(trace, wanted, open(info), options, stop);
    // The code in a file need not be that of its sites and buffers.
    validateDetail(trace, detail);
    return detail;
}

Trace Runner::runReference(const RunRequest& reference, const std::stop_token& stop) {
    const ScratchFolder own;
    const JournalUse leavesNothing{m_journal ? m_journal->folder : own.path(), KeptRun::None, {}, true};
    return referenceRunOf(reference, deviceFor(reference).backend,
                          [&](const RunRequest& each, const LaunchHook& afterLaunch) {
                              return traceProgram(
                                  each, stop, [](const RunProgress&) {}, leavesNothing, afterLaunch);
                          });
}

Trace Runner::judgeProgram(const RunRequest& request, const std::stop_token& stop,
                           const ProgressNotice& report) {
    std::shared_ptr<const Trace> reference = request.referenceRun;
    if (!reference && !request.reference.empty())
        reference = std::make_shared<const Trace>(runReference(referenceRequestOf(request), stop));
    if (!reference)
        return traceProgram(request, stop, report, m_journal);
    // The comparison may run the program again, from the same files.
    const ScratchFolder own;
    JournalUse journal = m_journal.value_or(JournalUse{own.path(), KeptRun::FirstInPlace});
    journal.readsWrittenFiles = !reference->program.value().writtenFiles.empty();
    Trace trace = traceProgram(request, stop, report, journal);
    journal.keptRun = KeptRun::None;
    compareWithReference(trace, std::move(reference), [&](const LaunchHook& afterLaunch) {
        return traceProgram(
            request, stop, [](const RunProgress&) {}, journal, afterLaunch);
    });
    return trace;
}

Trace Runner::traceProgram(const RunRequest& request, const std::stop_token& stop,
                           const ProgressNotice& report, const std::optional<JournalUse>& journal,
                           const LaunchHook& afterLaunch) {
    if (request.variant)
        throw Error(request.target, "a program has no variants",
                    "Use --set NAME=VALUE for a #define, or give it arguments after --.");
    requireDefinedMacros(request);
    requireKnownChoices(request, nullptr);
    if (request.moves)
        throw Error(request.target,
                    "a whole program cannot be scheduled by hand: each move would run it again",
                    "Put the kernel in a scenario folder, or choose a --schedule.");
    const DeviceInfo info = deviceFor(request);
    LaunchOptions options = launchOptionsFor(request, info);
    options.timeout =
        std::chrono::duration<double>(request.timeoutSeconds.value_or(kDefaultProgramTimeoutSeconds));
    options.keepsContents = request.keepsContents || request.referenceRun || !request.reference.empty();
    options.maxEvents = std::min(options.maxEvents, request.maxEvents.value_or(kDefaultProgramEvents));
    options.onProgress = launchNoticeFor(report);
    runtime::CompiledProgram& program = compiled(request, options.build, stop);
    ProgramInput given(request.program.input.value_or(""));
    const auto reportLaunches = [&report](std::size_t launches) {
        report({.stage = RunStage::Running, .launches = static_cast<std::uint32_t>(launches)});
    };
    const std::filesystem::path folder = request.program.workingDirectory.value_or("");
    // A run that changed its copy of a file while it had the real one open is made again. It has left no
    // trace.
    for (std::set<std::filesystem::path> copiedFirst;;) {
        Device& device = open(info);
        std::optional<JournaledRun> journaled;
        if (journal)
            journaled.emplace(*journal, stop, copiedFirst);
        reportLaunches(0);
        Trace trace = runtime::runProgram(program,
                                          {request.program.arguments, folder, reportLaunches,
                                           journaled ? &journaled->view() : nullptr, afterLaunch},
                                          m_sharedInput && !request.program.input ? *m_sharedInput : given,
                                          device, options, stop);
        for (const auto& [name, value] : request.parameters)
            trace.subject.parameters.push_back({name, value});
        if (!journaled || !trace.program)
            return trace;
        const std::size_t known = copiedFirst.size();
        copiedFirst.merge(std::set(journaled->view().copiedWhileOpen()));
        if (copiedFirst.size() > known && !device.isLost() && !stop.stop_requested())
            continue;
        if (journal->readsWrittenFiles)
            trace.program->writtenFiles = readWrittenFiles(*journaled);
        std::ranges::copy(journaled->finish(), std::back_inserter(trace.program->remarks));
        return trace;
    }
}

runtime::CompiledProgram& Runner::compiled(const RunRequest& request, Build build,
                                           const std::stop_token& stop) {
    BuiltProgram built =
        (request.isScript() ? prepareScript : buildProgram)(programSourcesOf(request), build, stop);
    const auto kept = std::ranges::find_if(m_programs, [&](const runtime::CompiledProgram& program) {
        return program.built().executable == built.executable && program.built().sources == built.sources &&
               program.built().mostRegisters == built.mostRegisters &&
               program.built().environment == built.environment;
    });
    if (kept != m_programs.end())
        m_programs.splice(m_programs.begin(), m_programs, kept);
    else
        m_programs.emplace_front(std::move(built));
    if (m_programs.size() > kProgramsKept)
        m_programs.pop_back();
    return m_programs.front();
}

Trace Runner::traceScenario(const RunRequest& request, const std::stop_token& stop,
                            const PlainRunNotice& afterPlainRun, const ProgressNotice& report) {
    const auto scenario = scenarioOf(request);
    if (!scenario->isInferred && request.program != ProgramOptions())
        throw Error(request.target,
                    "a scenario takes no compiler flags, arguments, input or working directory",
                    "Use --set NAME=VALUE, or open a .cu file.");
    if (!scenario->isInferred && !request.reference.empty())
        throw Error(request.target, "a scenario names its own reference",
                    "Leave --reference out, or open a .cu file.");
    requireKnownChoices(request, scenario.get());
    const bool keepsExpected = !scenario->isInferred && !request.edits.empty() && !request.expectsFromEdits;
    const auto unedited = keepsExpected ? loadScenario(request.target) : scenario;
    const Variant& variant = scenario->variant(request.variant);
    const DeviceInfo info = deviceFor(request);
    const Settings settings = settingsFor(variant, info, request.parameters, OutOfRange::Reject);
    LaunchOptions options = launchOptionsFor(request, variant, settings, info);
    if (scenario->isInferred && !request.maxEvents)
        options.maxEvents = std::min(options.maxEvents, kDefaultKernelFileEvents);
    options.onProgress = launchNoticeFor(report);
    const auto code = [&](const Scenario& of, bool isOfReference) {
        return &parsed(of, options.build, codeChoiceOf(of, variant, settings.values(), isOfReference));
    };
    const ScenarioRun run{
        .scenario = *scenario,
        .variant = variant,
        .settings = settings,
        .ptx = *code(*scenario, false),
        .options = options,
        .plainRuns = info.backend == Backend::Gpu ? request.repeat.value_or(kDefaultPlainRuns) : 0,
        .plainTime = request.repeat ? std::nullopt : std::optional(kTimeForDefaultPlainRuns),
        .afterPlainRun = afterPlainRun,
        .sharesTimeLimit = request.timeoutSeconds.has_value(),
        .uneditedPtx = scenario->source == unedited->source && scenario->headers == unedited->headers
                           ? nullptr
                           : code(*unedited, false),
        .referencePtx = scenario->referenceSource ? code(*scenario, true) : nullptr,
        .countsRegisters = !(request.isPreview && scenario->isInferred)};
    Device& device = open(info);
    report({.stage = RunStage::Running});
    try {
        Trace trace = runScenario(run, device, stop);
        for (Buffer& buffer : trace.buffers)
            if (scenario->isInferred && buffer.isChecked())
                setTolerance(buffer, buffer.expected);
        if (run.hasFilledInputs())
            judgeFilledBuffers(trace);
        return trace;
    } catch (const Error& error) {
        if (!scenario->isInferred)
            throw;
        throw Error(error.cause(), "This may come from a guess, which --set can change. " + error.nextStep());
    }
}

Device& Runner::open(const DeviceInfo& info) {
    if (info.backend == Backend::Simulator) {
        if (!m_simulator || m_simulator->info() != info)
            m_simulator = makeSimulator(info);
        return *m_simulator;
    }
    if (isDeviceLost())
        throw Error("an earlier kernel has left the GPU unusable for this process",
                    "Start the program again.");
    return *m_gpu;
}

const ParsedPtx& Runner::parsed(const Scenario& scenario, Build build, const CodeChoice& choice) {
    std::string text = ptxFor(scenario, build, choice);
    if (const auto kept = std::ranges::find(m_modules, text, &ParsedPtx::text); kept != m_modules.end()) {
        m_modules.splice(m_modules.begin(), m_modules, kept);
        return m_modules.front();
    }
    const std::string name = scenario.isPtx() ? scenario.source.name : storedPtxName(build);
    auto module = std::make_shared<const ptx::Module>(ptx::parse(text, name));
    m_modules.push_front({std::move(text), std::move(module)});
    if (m_modules.size() > kModulesKept)
        m_modules.pop_back();
    return m_modules.front();
}

} // namespace blockscope
