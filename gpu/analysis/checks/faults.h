#pragma once

#include "gpu/analysis/finding.h"

namespace blockscope {

/// The findings that need no ordering: bad addresses, traps, refused launches and lost printf output.
[[nodiscard]] std::vector<Finding> findFaults(const Trace& trace);

} // namespace blockscope
