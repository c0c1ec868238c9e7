#pragma once

#include "gpu/run/run_request.h"
#include "gpu/support/wording.h"

namespace CLI {
class App;
class Option;
} // namespace CLI

namespace blockscope {

/// Adds --variant, --backend, -I, `-- ARGS` and the other run options to `command`; parsing then fills
/// `request`, which must outlive it.
void addRunOptions(CLI::App& command, RunRequest& request);

/// Adds the positional arguments: one target, or the source files of one program.
CLI::Option* addTarget(CLI::App& command, RunRequest& request, const std::string& help);

/// Returns false if the arguments asked for --help or --version, which it has printed. Throws `Error` with
/// the cause and the next step for bad arguments.
[[nodiscard]] bool parseCommandLine(CLI::App& program, int argc, const char* const* argv);

/// "light or dark", for an option's help.
template <typename Enum>
[[nodiscard]] std::string listedNamesOf() {
    return listed(std::vector<std::string>(EnumNames<Enum>::kNames.begin(), EnumNames<Enum>::kNames.end()),
                  "or");
}

} // namespace blockscope
