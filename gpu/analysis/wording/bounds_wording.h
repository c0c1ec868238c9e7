#pragma once

#include "gpu/analysis/finding.h"

namespace blockscope {

/// Writes the title, message and advice for an access or a transfer outside every live allocation.
void describeOutOfBounds(const Trace& trace, Finding& finding);

} // namespace blockscope
