#include "gpu/sim/schedule/watchdog.h"
#include "gpu/support/error.h"

#include <algorithm>
#include <utility>

namespace blockscope::sim {
namespace {

constexpr std::chrono::milliseconds kTimeBetweenNotices{20};
constexpr std::uint32_t kRoundsAllCompared = 32;
constexpr std::uint32_t kRoundsOftenCompared = 1024;

/// Every so many rounds of a cycle make a cycle too, and a long loop is mostly honest work.
bool isCompared(std::uint32_t round) {
    return (round & (round <= kRoundsAllCompared ? 0 : round <= kRoundsOftenCompared ? 15 : 255)) == 0;
}

std::uint64_t mixedIn(std::uint64_t hash, std::uint64_t value) {
    hash = (hash ^ value) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 29;
}

std::uint64_t hashOfRegisters(const Warp& warp, const Op& op, unsigned lane) {
    std::uint64_t hash = mixedIn(1, indexOf(*op.facts->site));
    for (const Row row : op.loopState)
        hash = mixedIn(hash, warp.registers.read(row, lane));
    return hash;
}

std::uint64_t hashOfLocalMemory(const Warp& warp, const Op& op, unsigned lane) {
    if (!op.facts->backEdge->writesLocalMemory)
        return 0;
    const Bytes local = warp.memory->local.of(lane);
    return std::hash<std::string_view>()({reinterpret_cast<const char*>(local.data()), local.size()});
}

bool isStuck(const Warp& warp, bool independentLanes) {
    if ((warp.live & warp.looping & ~warp.repeating) != 0)
        return false;
    // With lock-step lanes, those that repeat keep the others from ever running.
    return (warp.unblocked() & ~warp.repeating) == 0 || (!independentLanes && warp.repeating != 0);
}

/// Logs a `Stopped` event for each thread that was seen in a loop, and ends the launch.
void stopLoopingThreads(Execution& execution, std::list<Block>& blocks, LaunchEnd how) {
    execution.end(how);
    for (Block& block : blocks)
        for (Warp& warp : block.warps)
            forEachLane(warp.live & warp.looping, [&](unsigned lane) {
                execution.logEach(warp, 1U << lane,
                                  static_cast<SiteId>(warp.memory->cycles.value().loops[lane]),
                                  how == LaunchEnd::Hung ? 1 : 0);
            });
}

} // namespace

void noteLoopRound(Warp& warp, const Op& op, LaneMask lanes) {
    warp.looping |= lanes;
    lanes &= ~warp.repeating;
    CycleSearch& search = warp.memory->cycles ? *warp.memory->cycles : warp.memory->cycles.emplace();
    fillLanes(search.loops, lanes, indexOf(*op.facts->site));
    if (!op.facts->backEdge->canRepeat())
        return;
    setLanes(search.rounds, lanes, [&](unsigned lane) { return search.rounds[lane] + 1; });
    forEachLane(lanes & lanesWhere([&](unsigned lane) { return isCompared(search.rounds[lane]); }),
                [&](unsigned lane) {
                    const std::uint64_t registers = hashOfRegisters(warp, op, lane);
                    if (search.rounds[lane] > 1 && registers == search.savedRegisters[lane] &&
                        hashOfLocalMemory(warp, op, lane) == search.savedLocalMemory[lane])
                        warp.repeating |= 1U << lane;
                    if (std::has_single_bit(search.rounds[lane])) {
                        search.savedRegisters[lane] = registers;
                        search.savedLocalMemory[lane] = hashOfLocalMemory(warp, op, lane);
                    }
                });
}

void Watchdog::checkForHang(Execution& execution, std::list<Block>& blocks) {
    const bool wasLooking = execution.looksForCycles;
    execution.looksForCycles = std::exchange(m_lastActivity, execution.activity) == execution.activity;
    m_quietChecks = execution.looksForCycles ? m_quietChecks + 1 : 0;
    if (m_mostQuietChecks && m_quietChecks >= *m_mostQuietChecks)
        m_suspension = Suspension::Waiting;
    if (!wasLooking)
        return;
    bool allStuck = execution.looksForCycles;
    for (Block& block : blocks)
        for (Warp& warp : block.warps)
            allStuck = allStuck && isStuck(warp, execution.model.independentLanes);
    if (allStuck && m_mostQuietChecks) {
        m_suspension = Suspension::Stuck;
        return;
    }
    if (allStuck)
        return stopLoopingThreads(execution, blocks, LaunchEnd::Hung);
    for (Block& block : blocks) {
        if (block.liveWarps == 0)
            continue;
        for (Warp& warp : block.warps) {
            if (!execution.looksForCycles) {
                warp.repeating = 0;
                if (warp.memory)
                    warp.memory->cycles.reset();
            }
            warp.looping = warp.repeating;
        }
    }
}

void Watchdog::check(Execution& execution, std::list<Block>& blocks, const Progress& progress) {
    if (m_stop.stop_requested())
        throw Cancelled();
    const auto now = std::chrono::steady_clock::now();
    if (m_notice && now - m_lastNotice > kTimeBetweenNotices) {
        m_lastNotice = now;
        m_notice(progress);
    }
    if (now - m_begin > execution.request.options.timeout)
        stopLoopingThreads(execution, blocks, LaunchEnd::TimedOut);
    else
        checkForHang(execution, blocks);
}

} // namespace blockscope::sim
