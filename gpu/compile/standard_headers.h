#pragma once

#include "gpu/trace/trace.h"

namespace blockscope {

/// NVRTC has the device's C functions built in, but no header of the C library. These stand in for the ones
/// that kernels commonly include, such as <stdio.h> and <cstdint>.
[[nodiscard]] const std::vector<SourceFile>& standardHeaders();

/// Includes what nvcc gives every source unasked, such as `INT_MAX` and `INFINITY`.
constexpr const char* kImplicitIncludes = "#include <limits.h>\n#include <math.h>\n";

} // namespace blockscope
