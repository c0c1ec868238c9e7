#pragma once

#include "gpu/analysis/finding.h"

namespace blockscope {

/// The `warp-sync` findings.
[[nodiscard]] std::vector<Finding> findWarpFaults(const Trace& trace);

/// True if the launch hung only because lanes wait in a warp's call for others. That is among those findings.
[[nodiscard]] bool waitsForLanes(const Trace& trace, const Launch& launch);

} // namespace blockscope
