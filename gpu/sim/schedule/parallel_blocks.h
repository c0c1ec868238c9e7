#pragma once

#include "gpu/sim/execution.h"

namespace blockscope::sim {

/// Runs a summarized launch block by block on several host threads, each warp from barrier to barrier. Where
/// nothing races, that gives what any schedule would. It stops with `ShadowResult::needsSchedule` at the
/// first conflict, bad access, print, trap or hang. Throws `Cancelled`.
void runBlocksInParallel(Execution& execution, const std::stop_token& stop);

} // namespace blockscope::sim
