#pragma once

#include "gpu/sim/execution.h"

#include <list>

namespace blockscope::sim {

/// Notes the state in which `lanes` take the back edge `op`, and marks those that have been in it before.
void noteLoopRound(Warp& warp, const Op& op, LaneMask lanes);

/// Ends a launch that is cancelled, out of time or hung, and tells of its progress.
///
/// A hang is proved: memory stands still, and every resident thread is blocked or has returned to an earlier
/// state. A thread that merely runs for long never passes this test.
class Watchdog {
public:
    Watchdog(std::stop_token stop, LaunchNotice notice)
        : m_stop(std::move(stop)), m_notice(std::move(notice)) {}

    /// Call it now and then between turns. It logs the looping threads of a launch that it ends. Throws
    /// `Cancelled`.
    void check(Execution& execution, std::list<Block>& blocks, const Progress& progress);
    /// From now on it reports a hang through `suspension` and ends no launch for it, and does the same for a
    /// launch whose memory has stood still for so many checks.
    void suspendAfter(std::uint64_t quietChecks) { m_mostQuietChecks = quietChecks; }
    [[nodiscard]] Suspension suspension() const { return m_suspension; }

private:
    void checkForHang(Execution& execution, std::list<Block>& blocks);

    std::stop_token m_stop;
    LaunchNotice m_notice;
    std::chrono::steady_clock::time_point m_begin = std::chrono::steady_clock::now();
    std::chrono::steady_clock::time_point m_lastNotice = m_begin;
    std::uint64_t m_lastActivity = ~std::uint64_t{0};
    std::uint64_t m_quietChecks = 0;
    std::optional<std::uint64_t> m_mostQuietChecks;
    Suspension m_suspension = Suspension::None;
};

} // namespace blockscope::sim
