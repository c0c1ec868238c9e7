#pragma once

#include <string>

namespace blockscope {

/// What this machine can do, and how to get the rest.
[[nodiscard]] std::string doctorText();

} // namespace blockscope
