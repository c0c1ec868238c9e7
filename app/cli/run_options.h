#pragma once

#include "gpu/runner/run_request.h"

namespace CLI {
class App;
}

namespace blockscope {

/// Adds --variant, --set, --backend and the other run options to `command`; parsing then fills `request`,
/// which must outlive it. The caller adds the positional argument for `request.target`.
void addRunOptions(CLI::App& command, RunRequest& request);

/// Returns false if the arguments asked for --help or --version, which it has printed. Throws `Error` with
/// the cause and the next step for bad arguments.
[[nodiscard]] bool parseCommandLine(CLI::App& program, int argc, const char* const* argv);

} // namespace blockscope
