#pragma once

#include "gpu/trace/trace.h"

namespace blockscope {

/// Why the log may not hold everything that the program did, in whole sentences.
[[nodiscard]] std::vector<std::string> findIncompleteReasons(const Trace& trace);

} // namespace blockscope
