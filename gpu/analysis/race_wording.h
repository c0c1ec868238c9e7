#pragma once

#include "gpu/analysis/finding.h"

namespace blockscope {

/// Writes the title, message and advice of a race, from what its example's two threads did around it.
void describeRace(const Trace& trace, Finding& race);

} // namespace blockscope
