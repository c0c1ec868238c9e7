#pragma once

#include "gpu/run/run_request.h"

namespace blockscope {

/// Makes `files` the program of `request`, before the sources that it already has. The first .cu file among
/// them becomes the target, and so names the program.
void setProgramFiles(RunRequest& request, std::vector<std::string> files);

/// Throws `Error` if the target is a lone source file that is no .cu file, and so would pass for a scenario.
void requireRunnableTarget(const RunRequest& request);

/// What `check` makes of its targets: one program if all are source files and just one has main(), and else
/// a request for each. A source that `options` adds to every program is no target of its own.
[[nodiscard]] std::vector<RunRequest> requestsForTargets(std::vector<std::string> targets,
                                                         const RunRequest& options);

} // namespace blockscope
