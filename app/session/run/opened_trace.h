#pragma once

#include "gpu/run/trial_series.h"
#include "widgets/model/analyzed_run.h"

namespace blockscope {

/// A trace file's run, and what the window showed with it.
struct OpenedTrace {
    RunPointer run;
    /// The text of view.toml; may be empty.
    std::string view;
    /// May be null.
    RunPointer compared;
    std::optional<TrialSeries> outcomes;

    /// For worker threads. Throws `Error`, but only for the run itself.
    [[nodiscard]] static OpenedTrace load(const std::string& path, const std::stop_token& stop);
};

} // namespace blockscope
