#pragma once

#include "app/gui/figure.h"
#include "gpu/runner/run_request.h"

namespace blockscope {

struct ExportOptions {
    View view = View::Window;
    std::string file;
    QSize size;
    std::optional<std::string> buffer;
    std::optional<HeatmapMode> mode;
    /// These three are for a program. `launch` is "all", or a number from 1.
    std::optional<std::string> launch;
    std::optional<CellType> type;
    std::optional<int> rowWidth;
};

struct CommandLine {
    RunRequest request;
    /// Empty opens the window.
    std::optional<ExportOptions> picture;
};

/// Empty if the arguments asked for help, which it has printed. Throws `Error`.
[[nodiscard]] std::optional<CommandLine> readCommandLine(int argc, const char* const* argv);

} // namespace blockscope
