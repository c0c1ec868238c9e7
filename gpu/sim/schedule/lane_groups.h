#pragma once

#include "gpu/sim/execution.h"

namespace blockscope::sim {

enum class GroupDetail : std::uint8_t { Buffers, Cells };

/// Where the lanes of a warp stand between two moves by hand, by first lane. The warp has looked ahead.
[[nodiscard]] std::vector<LaneGroup> laneGroupsOf(Execution& execution, const Warp& warp, GroupDetail detail);

} // namespace blockscope::sim
