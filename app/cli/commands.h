#pragma once

#include "gpu/runner/report.h"
#include "gpu/runner/runner.h"

namespace blockscope {

/// Everything that the arguments of any command can say.
struct CommandLine {
    RunRequest request;
    /// The trace to read, or for `run` to write.
    std::string traceFile;
    std::string buffer;
    bool json = false;
};

// Each prints to standard output, or throws `Error`.
[[nodiscard]] ExitStatus runCommand(const CommandLine& line, Runner& runner);
[[nodiscard]] ExitStatus checkCommand(const CommandLine& line, Runner& runner);
[[nodiscard]] ExitStatus reportCommand(const CommandLine& line);
void dumpCommand(const CommandLine& line);

} // namespace blockscope
