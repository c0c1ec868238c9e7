#pragma once

#include "gpu/report/report.h"
#include "gpu/run/run_inputs.h"
#include "gpu/run/runner.h"
#include "gpu/serve/remote/remote_options.h"

namespace blockscope {

class RunPlace;

/// Everything that the arguments of any command can say.
struct CommandLine {
    RunRequest request;
    RemoteOptions remote;
    /// For `check`, in place of `request.target`.
    std::vector<std::string> targets;
    /// "-" is standard output.
    std::string sarifFile;
    /// These three are for several targets.
    bool isUnconfined = false;
    std::optional<std::uint32_t> jobs;
    std::uint32_t memoryMiB = 4096;
    /// The trace to read.
    std::string traceFile;
    /// The trace that `run` is to write.
    std::string outputFile;
    /// The exports that `run` and `report` are to write beside their report.
    std::string perfettoFile;
    std::string csvFile;
    std::string buffer;
    bool json = false;

    [[nodiscard]] bool printsText() const { return !json && sarifFile != "-"; }
};

/// It is no error, so that one script can run on machines with and without a GPU.
void warnOfUnusedOptions(const RunRequest& request, RunPlace& place);
void warnOfUnusedOptions(const RunRequest& request, Backend backend);
/// Says on standard error, ahead of the analysis and of further runs, that a program's kernel ran out of
/// time.
void announceLimit(const Trace& trace);
/// Throws `Error` if two outputs of `line` are one file, or if one would replace any of `inputs`. Nor may one
/// be named like a source: `check --sarif *.cu` would destroy the first.
void requireHarmlessOutputs(const CommandLine& line, const RunInputs& inputs);

// Each prints to standard output, or throws `Error`.
[[nodiscard]] ExitStatus runCommand(const CommandLine& line, RunPlace& place);
[[nodiscard]] ExitStatus checkCommand(const CommandLine& line, RunPlace& place);
[[nodiscard]] ExitStatus reportCommand(const CommandLine& line);
void dumpCommand(const CommandLine& line);

} // namespace blockscope
