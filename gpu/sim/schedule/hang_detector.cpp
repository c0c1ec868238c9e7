#include "gpu/sim/schedule/hang_detector.h"

#include <algorithm>
#include <utility>

namespace blockscope::sim {
namespace {

constexpr std::uint32_t kRoundsAllCompared = 32;
constexpr std::uint32_t kRoundsBetweenComparisons = 16;

std::uint64_t mixedIn(std::uint64_t hash, std::uint64_t value) {
    hash = (hash ^ value) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 29;
}

std::uint64_t hashOfRegisters(const Warp& warp, const Op& op, unsigned lane) {
    std::uint64_t hash = mixedIn(1, indexOf(*op.facts->site));
    for (const Row row : op.loopState)
        hash = mixedIn(hash, warp.rows[row][lane]);
    return hash;
}

std::uint64_t hashOfLocalMemory(const Warp& warp, const Op& op, unsigned lane) {
    const std::span<const std::byte> local = warp.local.of(lane);
    return op.facts->backEdge->writesLocalMemory
               ? std::hash<std::string_view>()({reinterpret_cast<const char*>(local.data()), local.size()})
               : 0;
}

bool isStuck(const Warp& warp, bool independentLanes) {
    if ((warp.live & warp.looping & ~warp.repeating) != 0)
        return false;
    // With lock-step lanes, those that repeat keep the others from ever running.
    return (warp.unblocked() & ~warp.repeating) == 0 || (!independentLanes && warp.repeating != 0);
}

} // namespace

void noteLoopRound(Warp& warp, const Op& op, LaneMask lanes) {
    warp.looping |= lanes;
    forEachLane(lanes & ~warp.repeating, [&](unsigned lane) {
        CycleSearch& search = warp.cycles[lane];
        search.loop = *op.facts->site;
        // Every so many rounds of a cycle make a cycle too, and a long loop is mostly honest work.
        if (!op.facts->backEdge->canRepeat() ||
            (++search.rounds > kRoundsAllCompared && search.rounds % kRoundsBetweenComparisons != 0))
            return;
        const std::uint64_t registers = hashOfRegisters(warp, op, lane);
        if (search.rounds > 1 && registers == search.savedRegisters &&
            hashOfLocalMemory(warp, op, lane) == search.savedLocalMemory)
            warp.repeating |= 1U << lane;
        if (std::has_single_bit(search.rounds)) {
            search.savedRegisters = registers;
            search.savedLocalMemory = hashOfLocalMemory(warp, op, lane);
        }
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
        if (block.liveWarps == 0)
            continue;
        for (Warp& warp : block.warps) {
            if (!execution.looksForCycles) {
                warp.repeating = 0;
                std::ranges::fill(warp.cycles, CycleSearch{});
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
