#include "app/cli/commands.h"

#include "app/cli/next_moves.h"
#include "app/cli/run_place.h"
#include "app/cli/terminal.h"
#include "gpu/analysis/checks/incomplete_reasons.h"
#include "gpu/platform/confined_path.h"
#include "gpu/platform/file_status.h"
#include "gpu/report/data_export.h"
#include "gpu/report/report.h"
#include "gpu/run/source_files.h"
#include "gpu/support/names.h"
#include "gpu/support/text_layout.h"
#include "gpu/trace/trace_file.h"

#include <algorithm>
#include <iostream>

namespace blockscope {
namespace {

/// What the exports need of the analysis. `Pictures` also needs a run that keeps its contents.
Depth depthFor(const CommandLine& line) {
    return line.perfettoFile.empty() ? Depth::Findings : Depth::Pictures;
}

ExitStatus printReport(const Trace& trace, const Analysis& analysis, Freshness freshness,
                       const CommandLine& line) {
    if (!line.perfettoFile.empty())
        exportData(trace, analysis, line.perfettoFile, {DataFormat::Perfetto, freshness});
    if (!line.csvFile.empty())
        exportData(trace, analysis, line.csvFile, {DataFormat::Csv, freshness});
    std::cout << (line.json ? reportJson(trace, analysis, freshness) + "\n"
                            : reportText(trace, analysis, freshness) + nextMovesText(trace));
    return exitStatusOf(trace, analysis);
}

/// Each file that is to be written, after its option.
std::vector<std::pair<std::string, std::string>> outputsOf(const CommandLine& line) {
    std::vector<std::pair<std::string, std::string>> outputs{
        {"-o", line.outputFile},
        {"--perfetto", line.perfettoFile},
        {"--csv", line.csvFile},
        {"--sarif", line.sarifFile == "-" ? "" : line.sarifFile}};
    std::erase_if(outputs, [](const auto& output) { return output.second.empty(); });
    return outputs;
}

Trace runWithOutputsWatched(const CommandLine& line, RunInputs& inputs, const std::function<Trace()>& run) {
    if (line.request.isProgram())
        for (const auto& [option, file] : outputsOf(line))
            inputs.watch(file);
    Trace trace = run();
    for (const SourceFile& source : trace.sources)
        inputs.add(source.path);
    requireHarmlessOutputs(line, inputs);
    return trace;
}

} // namespace

void warnOfUnusedOptions(const RunRequest& request, RunPlace& place) {
    warnOfUnusedOptions(request, place.deviceFor(request).backend);
}

void warnOfUnusedOptions(const RunRequest& request, Backend backend) {
    const bool repeats = request.repeat.value_or(0) > 0;
    if (repeats && request.isProgram())
        tellUser("--repeat is for scenarios: a program makes no plain runs.");
    if (backend == Backend::Simulator &&
        (request.jitterNs.value_or(0) > 0 || (repeats && !request.isProgram())))
        tellUser("--jitter and --repeat are for a GPU, and this run was simulated.");
}

void announceLimit(const Trace& trace) {
    if (trace.program && std::ranges::count(trace.launches, LaunchEnd::TimedOut, &Launch::end) > 0)
        tellUser(trace.subject.scenario + " (" + std::string(nameOf(trace.run.build)) + ") is incomplete. " +
                 findIncompleteReasons(trace).front());
}

void requireHarmlessOutputs(const CommandLine& line, const RunInputs& inputs) {
    constexpr auto kNextStep = "Put the name of a new file after it.";
    std::map<std::filesystem::path, std::string> writers;
    for (const auto& [option, file] : outputsOf(line)) {
        if (isSourceFile(file) || isHeaderFile(file) || isScriptFile(file))
            throw Error(option + " would overwrite the source file " + file, kNextStep);
        if (option != "-o" && isTraceFile(file))
            throw Error(option + " would overwrite the trace " + file, kNextStep);
        inputs.requireUntouchedBy(option, file);
        std::error_code ignored;
        if (const auto [first, isNew] = writers.emplace(withoutLinks(file), option);
            !isNew && !std::filesystem::is_other(file, ignored))
            throw Error(first->second + " and " + option + " would both write " + file, kNextStep);
    }
}

ExitStatus runCommand(const CommandLine& line, RunPlace& place) {
    RunInputs inputs;
    if (!outputsOf(line).empty())
        inputs.add(line.request, line.remote.extraPaths);
    requireHarmlessOutputs(line, inputs);
    RunRequest request = line.request;
    requireRunnableTarget(request);
    request.keepsContents =
        !request.isProgram() || !line.outputFile.empty() || depthFor(line) == Depth::Pictures;
    std::optional<ProgressLine> progress(std::in_place);
    TimeLimit limit(request, progress->notice());
    const Trace trace =
        runWithOutputsWatched(line, inputs, [&] { return place.run(request, limit.beginRun()); });
    place.release();
    announceLimit(trace);
    warnOfUnusedOptions(request, place);
    if (!line.outputFile.empty())
        saveTrace(trace, line.outputFile);
    const Analysis analysis = limit.analyzeInTime(trace, {}, depthFor(line));
    progress.reset();
    return printReport(trace, analysis, request.recording ? Freshness::Recorded : Freshness::Live, line);
}

ExitStatus reportCommand(const CommandLine& line) {
    RunInputs inputs;
    inputs.add(line.traceFile);
    requireHarmlessOutputs(line, inputs);
    const Trace trace = loadTrace(line.traceFile);
    return printReport(trace, analyze(trace, {}, depthFor(line)), Freshness::Recorded, line);
}

void dumpCommand(const CommandLine& line) {
    const Trace trace = loadTrace(line.traceFile);
    std::vector<std::string> names;
    for (const Buffer& buffer : trace.buffers) {
        if (buffer.space != MemorySpace::Global || buffer.internal)
            continue;
        names.push_back(buffer.name);
        if (buffer.name != line.buffer)
            continue;
        if (buffer.after.size() < buffer.sizeBytes())
            throw Error(line.traceFile, "holds no values of '" + buffer.name + "'",
                        "Choose a buffer that a kernel used.");
        for (std::size_t cell = 0, cells = buffer.cellCount(); cell < cells; ++cell)
            std::cout << cellText(buffer.type, buffer.after, cell) << '\n';
        return;
    }
    throw unknownName(line.traceFile, "global buffer", line.buffer, names);
}

} // namespace blockscope
