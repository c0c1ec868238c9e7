#pragma once

#include "gpu/run/trial_series.h"
#include "widgets/model/analyzed_run.h"

#include <filesystem>
#include <optional>

namespace blockscope {

struct OpenedTrace;
struct SavedView;
class Workspace;

/// A whole run and how it was being looked at. It is a value, so a worker thread may take it.
struct ViewedRun {
    RunPointer run;
    /// The text of the file's view.toml.
    std::string view;
    /// The whole run beside it; may be null.
    RunPointer compared;
    std::optional<TrialRecord> outcomes;
};

/// What `workspace` shows now; empty if it shows no run.
[[nodiscard]] std::optional<ViewedRun> captureViewedRun(const Workspace& workspace);

/// Writes a .bstrace file that `Workspace::start` opens with this view. For worker threads. Throws `Error`.
void saveViewedRun(const ViewedRun& viewed, const std::filesystem::path& path);

/// What the view.toml of `file` says of how to look at it; empty if it is no TOML. Keys that are
/// unknown or unsound are left out, and so is all that could start a run.
[[nodiscard]] std::optional<SavedView> storedViewOf(const OpenedTrace& file);

} // namespace blockscope
