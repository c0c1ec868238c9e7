#include "gpu/scenario/scenario_run.h"

#include "gpu/scenario/scenario_edits.h"
#include "gpu/scenario/scenario_pass.h"
#include "gpu/scenario/scenario_ptx.h"
#include "gpu/source/buffer_naming.h"
#include "gpu/source/tokens.h"
#include "gpu/support/error.h"
#include "gpu/support/names.h"
#include "gpu/support/wording.h"

#include <algorithm>
#include <utility>

namespace blockscope {
namespace {

/// A longer run of the reference is summarized, and replayed only when a cell is explained.
constexpr std::uint64_t kMostReferenceEvents = 200'000;

struct Prepared {
    std::vector<Buffer> buffers;
    /// Those that the set-up has changed.
    std::map<std::string, Bytes> variables;
    /// If asked for, in place of the others.
    Trace referenceRun;
};

/// The variant's buffers with their inputs and expected values. These are made in a pass of their own, so
/// that the reference kernels may overwrite anything, and the trace has only what the variant uses.
Prepared prepareBuffers(const ScenarioRun& run, const ParsedPtx& ptx, Residencies& residencies,
                        Device& device, const std::stop_token& stop, bool logsReference = false) {
    // A short limit is meant for the kernels under study, and must not fail their set-up.
    LaunchOptions options{.build = run.options.build, .printfBufferBytes = run.options.printfBufferBytes};
    options.timeout = std::max(options.timeout, run.options.timeout);
    if (logsReference)
        options.maxEvents = options.suspectEvents = std::min(run.options.maxEvents, kMostReferenceEvents);
    std::optional<ScenarioPass> pass(std::in_place, run, ptx, residencies, device, options, stop);
    std::vector<Buffer> used;
    std::vector<bool> isChecked;
    // All sizes are checked before any memory is taken.
    std::vector<Buffer> described;
    described.reserve(run.variant.buffers.size());
    for (const BufferPlan& plan : run.variant.buffers)
        described.push_back(pass->describe(plan));
    for (std::size_t i = 0; i < described.size(); ++i) {
        const BufferPlan& plan = run.variant.buffers[i];
        Buffer buffer = std::move(described[i]);
        if (plan.contents)
            buffer.before = *plan.contents;
        else if (plan.fill)
            buffer.before = plan.fill->cells(plan.type, buffer.cellCount(), plan.name, pass->values());
        pass->add(buffer);
        if (run.variant.uses(plan)) {
            used.push_back(std::move(buffer));
            isChecked.push_back(plan.checked);
        }
    }
    pass->fillConstants();
    pass->runUntraced(run.variant.setup);
    for (Buffer& buffer : used)
        if (buffer.initialized)
            buffer.before = pass->recorder().read(pass->idOf(buffer.name));
    std::map<std::string, Bytes> variables = pass->changedVariables();
    if (run.referencePtx != nullptr) {
        // That also counts the variant's resident blocks, whose kernel the other code lacks.
        pass->requireFewLaunches(run.variant.reference, false);
        std::vector<Buffer> inputs;
        for (const BufferPlan& plan : run.variant.buffers) {
            inputs.push_back(pass->recorder().trace().buffers[indexOf(pass->idOf(plan.name))]);
            inputs.back().before = pass->recorder().read(pass->idOf(plan.name));
        }
        pass.emplace(run, *run.referencePtx, residencies, device, options, stop);
        for (Buffer& input : inputs)
            pass->add(std::move(input));
        pass->fillConstants();
        pass->setVariables(variables);
    }
    if (logsReference)
        return {.referenceRun = pass->logReference()};
    pass->runUntraced(run.variant.reference);
    for (std::size_t i = 0; i < used.size(); ++i)
        if (isChecked[i])
            used[i].expected = pass->recorder().read(pass->idOf(used[i].name));
    return {std::move(used), std::move(variables)};
}

/// Gives `buffers` the expected values of `unedited`. True if any were others.
bool keepExpectedValues(std::vector<Buffer>& buffers, std::vector<Buffer> unedited) {
    bool differs = false;
    for (std::size_t i = 0; i < buffers.size(); ++i) {
        differs = differs || buffers[i].expected != unedited[i].expected;
        buffers[i].expected = std::move(unedited[i].expected);
    }
    return differs;
}

/// What does not divide a variable's size is left as the recorder guessed it.
void shapeSharedBuffers(Trace& trace, const Variant& variant, const NamedValues& values) {
    for (Buffer& buffer : trace.buffers) {
        const auto plan = std::ranges::find(variant.shared, buffer.name, &SharedPlan::name);
        if (buffer.space != MemorySpace::Shared || plan == variant.shared.end() ||
            buffer.sizeBytes() % sizeOf(plan->type) != 0)
            continue;
        const std::uint64_t cells = buffer.sizeBytes() / sizeOf(plan->type);
        const std::uint64_t columns =
            plan->columns ? plan->columns->evaluate(values, 1, kMostBufferBytes) : 0;
        buffer.type = plan->type;
        buffer.shape =
            columns > 0 && cells % columns == 0 ? std::vector{cells / columns, columns} : std::vector{cells};
    }
}

/// The variables that the scenario says nothing about.
std::vector<BufferId> unplannedVariables(const Trace& trace, const Variant& variant) {
    std::vector<BufferId> ids;
    for (std::size_t id = 0; id < trace.buffers.size(); ++id) {
        const Buffer& buffer = trace.buffers[id];
        const bool isPlanned = buffer.space == MemorySpace::Shared
                                   ? std::ranges::count(variant.shared, buffer.name, &SharedPlan::name) > 0
                                   : std::ranges::count(variant.buffers, buffer.name, &BufferPlan::name) > 0;
        if (!buffer.internal && !isPlanned)
            ids.push_back(static_cast<BufferId>(id));
    }
    return ids;
}

/// Shared and `__device__` variables need no table, so their names are taken from the source.
void requireIntendedBuffers(const Variant& variant, std::span<const SourceFile> sources) {
    std::vector<std::string> known = namesIn(variant.buffers, &BufferPlan::name);
    for (const SourceFile& source : variant.intendedRaces.empty() ? sources.first(0) : sources) {
        const std::vector<SourceToken> tokens = scanSource(source.text);
        bool isInDeclaration = false;
        for (std::size_t i = 0; i < tokens.size(); ++i) {
            isInDeclaration = isAmong(tokens[i].text, "__shared__ __device__ __managed__") ||
                              (isInDeclaration && !isAmong(tokens[i].text, "; {"));
            if (tokens[i].text == "(" && isInDeclaration)
                i = closingBracket(tokens, i);
            else if (isInDeclaration && tokens[i].isWord() && isAmong(textAt(tokens, i + 1), "[ ; , = {"))
                known.emplace_back(tokens[i].text);
        }
    }
    for (const std::string& name : variant.intendedRaces)
        if (std::ranges::count(known, name) == 0)
            throw unknownName("intended_races of variant '" + variant.id + "'", "buffer", name, known);
}

std::vector<Bytes> checkedContents(Recorder& recorder, const Trace& trace) {
    std::vector<Bytes> contents;
    for (std::size_t id = 0; id < trace.buffers.size(); ++id)
        contents.push_back(trace.buffers[id].isChecked() ? recorder.read(static_cast<BufferId>(id))
                                                         : Bytes());
    return contents;
}

void makePlainRuns(const ScenarioRun& run, Recorder& recorder, Trace& trace,
                   std::chrono::steady_clock::time_point loggedStart) {
    const auto start = std::chrono::steady_clock::now();
    for (std::uint32_t count = 1; count <= run.plainRuns; ++count) {
        if (run.sharesTimeLimit && std::chrono::steady_clock::now() - loggedStart > run.options.timeout) {
            // Those that nobody asked for are simply left out.
            trace.plainRuns.timedOut =
                !run.plainTime && std::ranges::all_of(trace.launches, [](const Launch& launch) {
                    return launch.end <= LaunchEnd::Refused;
                });
            return;
        }
        recorder.repeatPlain(trace, count);
        if (!trace.plainRuns.timedOut && trace.plainRuns.total < count)
            return;
        // Only a fault loses the device within the time limit.
        const LaunchEnd end = trace.plainRuns.timedOut     ? LaunchEnd::TimedOut
                              : recorder.device().isLost() ? LaunchEnd::Trapped
                                                           : LaunchEnd::Finished;
        if (run.afterPlainRun)
            run.afterPlainRun(trace, {end, end == LaunchEnd::Finished ? checkedContents(recorder, trace)
                                                                      : std::vector<Bytes>()});
        if (end != LaunchEnd::Finished ||
            (run.plainTime && std::chrono::steady_clock::now() - start >= *run.plainTime))
            return;
    }
}

/// A wrong result is explained by what the reference read, unless the variant names its own findings.
bool needsReferenceRun(const ScenarioRun& run, const Trace& trace, const NamedValues& values) {
    const auto mayBeWrong = [&run](const Buffer& buffer) {
        // Only the reference's own run shows whether it wrote a zero that the variant left out.
        if (run.hasFilledInputs() && buffer.isChecked() && !buffer.initialized)
            for (std::size_t cell = 0; cell < buffer.cellCount(); ++cell)
                if (cellValue(buffer.type, buffer.expected, cell) == 0)
                    return true;
        return buffer.countWrong(buffer.after) > 0;
    };
    return !run.variant.reference.empty() &&
           run.variant.findingsDeclaredAt(run.options.build, values).empty() &&
           std::ranges::count(trace.launches, LaunchEnd::Finished, &Launch::end) ==
               std::ssize(trace.launches) &&
           std::ranges::any_of(trace.buffers, mayBeWrong);
}

Reference referenceOf(const Trace& trace, const Variant& variant, Trace referenceRun) {
    Reference reference{variant.reference.back().kernel};
    for (const Buffer& buffer : trace.buffers) {
        const std::optional<BufferId> other = referenceRun.findBuffer(buffer.name);
        const bool fits = other && buffer.space == MemorySpace::Global &&
                          referenceRun.buffer(*other).space == MemorySpace::Global &&
                          referenceRun.buffer(*other).sizeBytes() == buffer.sizeBytes();
        reference.counterparts.push_back(fits ? *other : kNoBuffer);
        if (!fits)
            continue;
        // The PTX tells neither the type nor the shape of a variable.
        Buffer& same = referenceRun.buffers[indexOf(*other)];
        same.type = buffer.type;
        same.shape = buffer.shape;
    }
    reference.run = std::make_shared<const Trace>(std::move(referenceRun));
    return reference;
}

Subject subjectOf(const ScenarioRun& run) {
    Subject subject{.scenario = run.scenario.id,
                    .variant = run.variant.id,
                    .title = run.scenario.title,
                    .variantTitle = run.variant.title,
                    .explanation = run.variant.explanation,
                    .firstBuffer = run.variant.firstBuffer,
                    .firstMode = run.variant.firstMode};
    for (const Setting& slider : run.settings.sliders) {
        if (slider.isMinor && slider.isUnset)
            continue;
        subject.parameters.push_back({slider.id, slider.value});
        if (slider.isGuess)
            subject.guesses[slider.id] = std::to_string(slider.value);
    }
    for (const Guess& guess : run.variant.guesses)
        if (!guess.isChosen)
            subject.guesses[guess.key] = guess.value;
    return subject;
}

} // namespace

bool ScenarioRun::hasFilledInputs() const {
    return scenario.isInferred ||
           std::ranges::any_of(variant.buffers, [](const BufferPlan& each) { return each.fill.has_value(); });
}

Trace runScenario(const ScenarioRun& run, Device& device, const std::stop_token& stop) {
    Residencies residencies;
    auto [buffers, variables, unused] = prepareBuffers(run, run.ptx, residencies, device, stop);
    const bool keptExpected =
        run.uneditedPtx != nullptr &&
        keepExpectedValues(buffers, prepareBuffers(run, *run.uneditedPtx, residencies, device, stop).buffers);
    ScenarioPass pass(run, run.ptx, residencies, device, run.options, stop);
    for (Buffer& buffer : buffers)
        pass.add(std::move(buffer));
    pass.setVariables(variables);
    std::vector<SourceFile> sources =
        sourcesWith(run.scenario, codeChoiceOf(run.scenario, run.variant, pass.values()).macros);
    requireIntendedBuffers(run.variant, sources);
    for (const BufferPlan& constant : run.variant.constants)
        if (std::ranges::none_of(sources, [&](const SourceFile& file) {
                return file.text.find(constant.name) != std::string::npos;
            }))
            throw Error(constant.where, run.scenario.source.name + " has no variable '" + constant.name + "'",
                        "Name one of its __constant__ or __device__ variables.");
    pass.recorder().setSources(std::move(sources), run.variant.intendedRaces);
    const auto start = std::chrono::steady_clock::now();
    pass.runLogged(run.variant.launches);

    Trace trace = pass.recorder().finish();
    makePlainRuns(run, pass.recorder(), trace, start);
    shapeSharedBuffers(trace, run.variant, pass.values());
    describeVariables(trace, unplannedVariables(trace, run.variant));
    trace.subject = subjectOf(run);
    if (keptExpected)
        trace.subject.explanation.insert(0, kExpectedKeptNotice);
    trace.ptx = run.ptx.text;
    if (!device.isLost() && needsReferenceRun(run, trace, pass.values())) {
        const ParsedPtx& code = run.uneditedPtx != nullptr ? *run.uneditedPtx : run.ptx;
        trace.reference = referenceOf(
            trace, run.variant, prepareBuffers(run, code, residencies, device, stop, true).referenceRun);
    }
    return trace;
}

} // namespace blockscope
