#pragma once

#include "gpu/analysis/finding.h"

namespace blockscope {

/// Writes the title, message and advice of a race between two launches or transfers.
void describeStreamRace(const Trace& trace, Finding& race);

/// The reason why the run is incomplete, for groups of pairs that may or may not be such races.
[[nodiscard]] std::string describeUndecidedPairs(const Trace& trace, std::span<const Finding> pairs);

[[nodiscard]] Finding describeLifetimeRace(const Trace& trace, const LifetimeRace& race);

} // namespace blockscope
