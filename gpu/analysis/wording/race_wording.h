#pragma once

#include "gpu/analysis/finding.h"

namespace blockscope {

/// Writes the title, message and advice of a race, from what its example's two threads did around it.
void describeRace(const Trace& trace, Finding& race);
/// The same, but the message names neither the threads nor the cell: it is to stand beside the two accesses.
void describeRaceBriefly(const Trace& trace, Finding& race);

} // namespace blockscope
