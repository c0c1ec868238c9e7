#pragma once

#include "gpu/analysis/finding.h"

namespace blockscope {

/// Writes the title, message and advice of each, from what the host did to its buffer.
void describeUninitializedReads(const Trace& trace, std::vector<Finding>& findings);

} // namespace blockscope
