#pragma once

#include "gpu/analysis/finding.h"

namespace blockscope {

/// Sets `isIntended` of each race that is on one of `Trace::intendedRaces`, or has a line whose comment says
/// "blockscope: intended". A race that stands for many pairs of lines needs the comment on all of them.
void markIntendedRaces(const Trace& trace, std::span<Finding> findings);

} // namespace blockscope
