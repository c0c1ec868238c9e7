#pragma once

#include "gpu/sim/execution.h"

#include <list>

namespace blockscope::sim {

/// Notes the state in which `lanes` take the back edge `op`, and marks those that have been in it before.
void noteLoopRound(Warp& warp, const Op& op, LaneMask lanes);

/// Proves a hang: memory stands still, and every resident thread is blocked or has returned to an earlier
/// state. A thread that merely runs for long never passes this test.
class HangDetector {
public:
    /// Call it now and then between turns. On a hang it logs the spinning threads and ends the launch.
    void check(Execution& execution, std::list<Block>& blocks);

private:
    std::uint64_t m_lastActivity = ~std::uint64_t{0};
};

/// Logs a `Stopped` event for each thread that was seen in a loop, and ends the launch.
void stopLoopingThreads(Execution& execution, std::list<Block>& blocks, LaunchEnd how);

} // namespace blockscope::sim
