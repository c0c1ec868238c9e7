#pragma once

#include "gpu/analysis/finding.h"

namespace blockscope {

/// The findings that need no ordering: bad addresses, traps, refused launches and lost printf output.
[[nodiscard]] std::vector<Finding> findFaults(const Trace& trace);

/// Why the log may not hold everything that the program did, in whole sentences.
[[nodiscard]] std::vector<std::string> findIncompleteReasons(const Trace& trace);

} // namespace blockscope
