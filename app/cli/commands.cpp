#include "app/cli/commands.h"

#include "gpu/files/names.h"
#include "gpu/runner/check.h"
#include "gpu/trace/trace_file.h"

#include <iostream>

namespace blockscope {
namespace {

/// It is no error, so that one script can run on machines with and without a GPU.
void warnOfUnusedOptions(const RunRequest& request, const RunInfo& run) {
    if (run.backend == Backend::Simulator &&
        (request.jitterNs.value_or(0) > 0 || request.repeat.value_or(0) > 0))
        std::cerr << "blockscope-cli: --jitter and --repeat are for a GPU, and this run was simulated.\n";
}

ExitStatus printReport(const Trace& trace, Freshness freshness, bool asJson) {
    const Analysis analysis = analyze(trace);
    std::cout << (asJson ? reportJson(trace, analysis) + "\n" : reportText(trace, analysis, freshness));
    return exitStatusOf(trace, analysis);
}

} // namespace

ExitStatus runCommand(const CommandLine& line, Runner& runner) {
    const Trace trace = runner.run(line.request);
    warnOfUnusedOptions(line.request, trace.run);
    if (!line.traceFile.empty())
        saveTrace(trace, line.traceFile);
    return printReport(trace, Freshness::Live, line.json);
}

ExitStatus checkCommand(const CommandLine& line, Runner& runner) {
    const Check check = runCheck(runner, line.request);
    warnOfUnusedOptions(line.request, check.merged.run);
    std::cout << (line.json ? reportJson(check) + "\n" : reportText(check));
    return exitStatusOf(check.merged);
}

ExitStatus reportCommand(const CommandLine& line) {
    return printReport(loadTrace(line.traceFile), Freshness::Recorded, line.json);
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
        for (std::size_t cell = 0, cells = buffer.cellCount(); cell < cells; ++cell)
            std::cout << cellText(buffer.type, buffer.after, cell) << '\n';
        return;
    }
    throw unknownName(line.traceFile, "global buffer", line.buffer, names);
}

} // namespace blockscope
