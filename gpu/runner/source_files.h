#pragma once

#include "gpu/runner/run_request.h"

namespace blockscope {

/// True for the name of a file that nvcc compiles: .cu, .cpp, .cc, .cxx or .c.
[[nodiscard]] bool isSourceFile(std::string_view name);

/// Makes `files` the program of `request`, before the sources that it already has. The first .cu file among
/// them becomes the target, and so names the program.
void setProgramFiles(RunRequest& request, std::vector<std::string> files);

} // namespace blockscope
