#include "gpu/sim/hang_detector.h"

#include <algorithm>
#include <utility>

namespace blockscope::sim {
namespace {

std::uint64_t mixedIn(std::uint64_t hash, std::uint64_t value) {
    hash = (hash ^ value) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 29;
}

std::uint64_t stateOf(const Warp& warp, const Op& op, unsigned lane) {
    std::uint64_t hash = mixedIn(1, indexOf(*op.facts->site));
    for (const Row row : op.loopState)
        hash = mixedIn(hash, warp.rows[row][lane]);
    const std::size_t localBytes = op.facts->backEdge->writesLocalMemory ? warp.program->localBytes : 0;
    const std::string_view local(reinterpret_cast<const char*>(warp.local.data()) + lane * localBytes,
                                 localBytes);
    return mixedIn(hash, std::hash<std::string_view>()(local));
}

bool isStuck(const Warp& warp, bool independentLanes) {
    if ((warp.looping & ~warp.repeating) != 0)
        return false;
    // With lock-step lanes, those that repeat keep the others from ever running.
    return (warp.unblocked() & ~warp.repeating) == 0 || (!independentLanes && warp.repeating != 0);
}

} // namespace

void noteLoopRound(Warp& warp, const Op& op, LaneMask lanes) {
    warp.looping |= lanes;
    forEachLane(lanes & ~warp.repeating, [&](unsigned lane) {
        CycleSearch& search = warp.cycles[lane];
        const std::uint64_t state = stateOf(warp, op, lane);
        search.loop = *op.facts->site;
        if (search.rounds > 0 && state == search.savedState && !op.facts->backEdge->readsClock)
            warp.repeating |= 1U << lane;
        if (std::has_single_bit(++search.rounds))
            search.savedState = state;
    });
}

void HangDetector::check(Execution& execution, std::list<Block>& blocks) {
    const bool wasLooking = execution.looksForCycles;
    execution.looksForCycles = std::exchange(m_lastActivity, execution.activity) == execution.activity;
    if (!wasLooking)
        return;
    bool allStuck = execution.looksForCycles;
    for (Block& block : blocks)
        for (Warp& warp : block.warps)
            allStuck = allStuck && isStuck(warp, execution.model.independentLanes);
    if (allStuck)
        return stopLoopingThreads(execution, blocks, LaunchEnd::Hung);
    for (Block& block : blocks) {
        for (Warp& warp : block.warps) {
            if (!execution.looksForCycles) {
                warp.repeating = 0;
                warp.cycles = {};
            }
            warp.looping = warp.repeating;
        }
    }
}

void stopLoopingThreads(Execution& execution, std::list<Block>& blocks, LaunchEnd how) {
    execution.end(how);
    for (Block& block : blocks)
        for (Warp& warp : block.warps)
            forEachLane(warp.live & warp.looping, [&](unsigned lane) {
                execution.logEach(warp, 1U << lane, warp.cycles[lane].loop, how == LaunchEnd::Hung ? 1 : 0);
            });
}

} // namespace blockscope::sim
