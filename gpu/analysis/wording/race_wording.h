#pragma once

#include "gpu/analysis/finding.h"

namespace blockscope {

/// Writes the title, message and advice of a race, from what its example's two threads did around it.
void describeRace(const Trace& trace, Finding& race);
/// `describeRace` for each, with one pass over the log of each launch.
void describeRaces(const Trace& trace, std::span<Finding> races);
/// As `describeRace`, but the message names neither the threads nor the cell: it is to stand beside the two
/// accesses.
void describeRaceBriefly(const Trace& trace, Finding& race);

} // namespace blockscope
