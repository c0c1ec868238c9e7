#pragma once

#include "app/gui/command/export_options.h"
#include "gpu/run/run_request.h"

#include <functional>

namespace CLI {
class App;
} // namespace CLI

namespace blockscope {

/// Call it after parsing, with the target and the run options. Throws `Error`.
using ExportReader = std::function<ExportOptions(const RunRequest&)>;

/// Adds the options that only `blockscope export` has. Keep the result until `program` has parsed.
[[nodiscard]] ExportReader addExportOptions(CLI::App& program);

} // namespace blockscope
