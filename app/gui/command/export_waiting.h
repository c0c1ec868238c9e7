#pragma once

#include "app/export/export_job.h"

// The command line has nothing else to do, so it waits. Each of these handles events meanwhile, and throws
// `Error` if the workspace or the job fails first.

namespace blockscope {

/// Calls `start`, then waits until the runs, the comparison, the many runs and the selection are all visible.
void awaitWorkspace(Workspace& workspace, const std::function<void()>& start = {});

[[nodiscard]] Drawing awaitDrawing(Workspace& workspace, const FigureSpec& spec);

void awaitExport(Workspace& workspace, const ExportOrder& order);

} // namespace blockscope
