#pragma once

#include "gpu/sim/execution.h"

#include <stop_token>

namespace blockscope::sim {

/// Places blocks on SMs as room allows, and gives their warps turns by the execution's schedule until the
/// launch ends. The moves of the launch, if it has any, come first. Throws `Cancelled`.
void runGrid(Execution& execution, const std::stop_token& stop);

} // namespace blockscope::sim
