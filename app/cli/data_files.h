#pragma once

#include "gpu/report/report.h"

namespace CLI {
class App;
}

namespace blockscope {

/// The exports that `run` and `report` were asked to write beside their report. Empty names are left out.
struct DataFiles {
    std::string perfetto;
    std::string csv;

    void addOptionsTo(CLI::App& command);
    /// What `write` needs of the analysis. `Pictures` also needs a run that keeps its contents.
    [[nodiscard]] Depth depth() const { return perfetto.empty() ? Depth::Findings : Depth::Pictures; }
    /// Throws `Error`.
    void write(const Trace& trace, const Analysis& analysis, Freshness freshness) const;
};

} // namespace blockscope
