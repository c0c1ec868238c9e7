#pragma once

#include "gpu/analysis/finding.h"

namespace blockscope {

/// For each race between streams, or with the host: a wait before the host issues the second side.
void proposeWaits(const Trace& trace, std::span<Finding> races);
/// For a race with an allocation or a free in a stream.
void proposeWaitForLifetime(const Trace& trace, Finding& race);

} // namespace blockscope
