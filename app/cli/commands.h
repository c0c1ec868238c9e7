#pragma once

#include "app/cli/data_files.h"
#include "gpu/report/report.h"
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
    /// The trace to read, or for `run` to write.
    std::string traceFile;
    DataFiles dataFiles;
    std::string buffer;
    bool json = false;

    [[nodiscard]] bool printsText() const { return !json && sarifFile != "-"; }
};

/// It is no error, so that one script can run on machines with and without a GPU.
void warnOfUnusedOptions(const RunRequest& request, RunPlace& place);
/// Says on standard error, ahead of the analysis and of further runs, that a program's kernel ran out of
/// time.
void announceLimit(const Trace& trace);
/// Throws `Error` if the file that `option` is to write is a source: `check --sarif *.cu` would destroy one.
void requireNoSourceFile(const std::string& option, const std::string& file);

// Each prints to standard output, or throws `Error`.
[[nodiscard]] ExitStatus runCommand(const CommandLine& line, RunPlace& place);
[[nodiscard]] ExitStatus checkCommand(const CommandLine& line, RunPlace& place);
[[nodiscard]] ExitStatus reportCommand(const CommandLine& line);
void dumpCommand(const CommandLine& line);

} // namespace blockscope
