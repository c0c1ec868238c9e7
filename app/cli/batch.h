#pragma once

#include "app/cli/commands.h"

namespace blockscope {

/// Checks each of several targets apart from the others, and prints the reports. SIGINT, SIGTERM and SIGHUP
/// end it early, with the reports that it has. Throws `Error`.
[[nodiscard]] ExitStatus checkBatch(const CommandLine& line, std::span<const RunRequest> requests,
                                    RunPlace& place);

} // namespace blockscope
