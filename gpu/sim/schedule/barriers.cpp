#include "gpu/sim/schedule/synchronization.h"

#include "gpu/sim/request_log.h"

#include <utility>

namespace blockscope::sim {
namespace {

void wake(Warp& warp, std::size_t number, LaneMask lanes) {
    warp.waitingAt[number] &= ~lanes;
    warp.atBarrier &= ~lanes;
    warp.dissolveGroup();
}

void releaseIfComplete(Execution& execution, Block& block, std::size_t number) {
    const Barrier barrier = block.barriers[number];
    const std::uint32_t expectedWarps = barrier.expectedThreads == 0
                                            ? block.liveWarps
                                            : (barrier.expectedThreads + kWarpSize - 1) / kWarpSize;
    if (barrier.arrivedWarps == 0 || barrier.arrivedWarps < expectedWarps)
        return;
    block.barriers[number] = {};
    for (Warp& warp : block.warps) {
        const LaneMask lanes = warp.waitingAt[number] & ~warp.gatheringAt[number];
        if (lanes == 0)
            continue;
        forEachLane(lanes, [&](unsigned lane) {
            const Op& op = warp.waitedIn(lane);
            warp.rows[op.results[0]][lane] =
                op.exchange == Exchange::Count
                    ? barrier.yesVotes
                    : toBits(op.exchange == Exchange::All ? barrier.yesVotes == barrier.votes
                                                          : barrier.yesVotes > 0);
        });
        wake(warp, number, lanes);
        execution.stagger(warp);
    }
}

/// A barrier counts whole warps: a warp arrives once all of its live lanes have.
void countWarpIfGathered(Warp& warp, std::size_t number) {
    if (warp.live == 0 || warp.gatheringAt[number] != warp.live)
        return;
    Barrier& barrier = warp.block->barriers[number];
    ++barrier.arrivedWarps;
    LaneMask passing = 0;
    forEachLane(std::exchange(warp.gatheringAt[number], 0), [&](unsigned lane) {
        const Op& op = warp.waitedIn(lane);
        barrier.expectedThreads = static_cast<std::uint32_t>(warp.input(op.members)[lane]);
        ++barrier.votes;
        barrier.yesVotes += voteOf(warp, op, lane) ? 1 : 0;
        passing |= op.site->kind == EventKind::BarrierArrive ? 1U << lane : 0;
    });
    wake(warp, number, passing);
}

} // namespace

void arriveAtBarrier(Execution& execution, Warp& warp, const Op& op, LaneMask lanes) {
    RequestLog events(execution, warp, *op.facts->site, op.site->kind);
    std::size_t number = 0;
    forEachLane(lanes, [&](unsigned lane) {
        number = warp.input(op.inputs[0])[lane] % kBarriersPerBlock;
        warp.waitingAt[number] |= 1U << lane;
        warp.gatheringAt[number] |= 1U << lane;
        ++warp.epoch[lane];
        events.add(lane, number, static_cast<std::uint32_t>(warp.input(op.members)[lane]));
    });
    warp.atBarrier |= lanes;
    countWarpIfGathered(warp, number);
    releaseIfComplete(execution, *warp.block, number);
}

void recheckBarriers(Execution& execution, Warp& warp) {
    for (std::size_t number = 0; number < kBarriersPerBlock; ++number) {
        countWarpIfGathered(warp, number);
        releaseIfComplete(execution, *warp.block, number);
    }
}

} // namespace blockscope::sim
