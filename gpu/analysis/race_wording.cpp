#include "gpu/analysis/race_wording.h"

#include "gpu/analysis/phrases.h"

#include <algorithm>
#include <functional>

namespace blockscope {
namespace {

struct Explanation {
    /// Follows "nothing orders the two:".
    std::string reason;
    std::string advice;
};

class RacePair {
public:
    RacePair(const Trace& trace, EventIndex first, EventIndex second)
        : m_trace(trace), m_launch(trace.launches[trace.launchIndexOf(first)]), m_first(first),
          m_second(second), m_a(trace.events[first]), m_b(trace.events[second]) {}

    [[nodiscard]] bool isSameBlock() const {
        return m_launch.blockOf(m_a.thread) == m_launch.blockOf(m_b.thread);
    }
    [[nodiscard]] bool isSameWarp() const {
        return isSameBlock() &&
               m_launch.indexInBlock(m_a.thread) / kWarpSize == m_launch.indexInBlock(m_b.thread) / kWarpSize;
    }

    [[nodiscard]] Explanation explain() const {
        const Site& a = m_trace.siteOf(m_a);
        const Site& b = m_trace.siteOf(m_b);
        if (a.isAtomic() && b.isAtomic())
            return {"they are in different blocks, and the atomic at " +
                        lineOf(a.scope == Scope::Block ? m_a : m_b) + " covers its own block only",
                    "Use an atomic of device scope: atomicAdd, not atomicAdd_block."};
        if (const auto chain = explainBrokenChain())
            return *chain;
        const std::string where = placeReason();
        if (a.ordering != Ordering::Weak && b.ordering != Ordering::Weak)
            return {where + ", and volatile makes an access neither atomic nor ordered",
                    isSameWarp()
                        ? "Put __syncwarp() between the two, or use atomic loads and stores."
                        : "Use atomic loads and stores with release and acquire order, or a barrier."};
        if (a.isAtomic() || b.isAtomic())
            return {where + ", and only one of the two accesses is atomic",
                    "Make both atomic, or " + separateThem() + "."};
        if (isUpdate(m_first) && isUpdate(m_second))
            return {where + ", and each reads the cell and writes it back, so one update can be lost",
                    "Update the cell with an atomic, such as atomicAdd, or give each thread its own cell."};
        if (m_a.writes() && m_b.writes() && a.position.line == b.position.line)
            return {where, std::string("Give each ") + (isSameBlock() ? "thread" : "block") +
                               " its own cells of " + m_trace.buffer(m_a.buffer).name + "."};
        return {where, capitalized(separateThem()) + "."};
    }

private:
    using Test = std::function<bool(const Event&, const Site&)>;

    [[nodiscard]] std::string lineOf(const Event& event) const { return linePhrase(m_trace, event); }

    /// The nearest event after (`step` 1) or before (`step` -1) `from` in its thread that passes `test`.
    [[nodiscard]] const Event* nearest(const Event* from, int step, const Test& test) const {
        const std::span<const Event> events = m_trace.eventsOf(m_launch);
        if (from == nullptr)
            return nullptr;
        for (auto i = static_cast<std::size_t>(from - events.data()) + step; i < events.size(); i += step) {
            if (events[i].thread != from->thread)
                continue;
            if (test(events[i], m_trace.siteOf(events[i])))
                return &events[i];
            if (events[i].kind == EventKind::ThreadStart || events[i].kind == EventKind::ThreadEnd)
                break;
        }
        return nullptr;
    }

    static Test ofKind(EventKind kind) {
        return [kind](const Event& event, const Site&) { return event.kind == kind; };
    }

    /// True if the access is one half of a read and a write of one cell on one line, as in `x += y`.
    [[nodiscard]] bool isUpdate(EventIndex index) const {
        const Event& access = m_trace.events[index];
        const Event* partner =
            nearest(&access, access.writes() ? -1 : 1, [&](const Event& event, const Site&) {
                return event.buffer == access.buffer && event.offsetBytes == access.offsetBytes;
            });
        return partner != nullptr && partner->writes() != access.writes() &&
               m_trace.siteOf(*partner).position.line == m_trace.siteOf(access).position.line;
    }

    [[nodiscard]] std::string separateThem() const {
        if (!isSameBlock())
            return "put the two steps in separate launches";
        return isSameWarp()
                   ? "put __syncthreads() between the two steps (within one warp __syncwarp() is enough)"
                   : "put __syncthreads() between the two steps";
    }

    /// Where the two threads are, and why what the code has between them does not help.
    [[nodiscard]] std::string placeReason() const {
        const auto around = [&](EventKind kind) {
            const Event* after = nearest(&m_a, 1, ofKind(kind));
            return after != nullptr ? after : nearest(&m_b, -1, ofKind(kind));
        };
        const Event* fence = around(EventKind::Fence);
        const std::string idleFence =
            fence != nullptr ? "the fence at " + lineOf(*fence) + " makes no thread wait" : "";
        if (isSameBlock()) {
            const Event* warpSync = isSameWarp() ? nullptr : around(EventKind::WarpSync);
            return std::string(isSameWarp() ? "they are lanes of one warp, which need not run in step,"
                                            : "they are in different warps of one block,") +
                   " with no barrier between them" +
                   (fence != nullptr ? "; " + idleFence
                    : warpSync != nullptr
                        ? "; the __syncwarp() at " + lineOf(*warpSync) + " covers one warp only"
                        : "");
        }
        const Event* barrier = around(EventKind::Barrier);
        const std::string idleBarrier =
            barrier != nullptr ? "the barrier at " + lineOf(*barrier) + " covers one block only" : "";
        if (barrier != nullptr && fence != nullptr)
            return "they are in different blocks, " + idleBarrier + ", and " + idleFence;
        if (barrier != nullptr || fence != nullptr)
            return "they are in different blocks, and " + idleBarrier + idleFence;
        return "they are in different blocks, which run in any order or at the same time";
    }

    /// If the first thread went on to write a flag that the second had read, names the fence that is missing.
    [[nodiscard]] std::optional<Explanation> explainBrokenChain() const {
        if (m_trace.siteOf(m_a).ordering != Ordering::Weak || m_trace.siteOf(m_b).ordering != Ordering::Weak)
            return std::nullopt;
        const Event* wait = nearest(&m_b, -1, [](const Event& event, const Site& site) {
            return event.touchesMemory() && site.observes();
        });
        const Event* signal =
            wait == nullptr ? nullptr : nearest(&m_a, 1, [&](const Event& event, const Site& site) {
                return event.writes() && site.ordering != Ordering::Weak && event.buffer == wait->buffer &&
                       event.offsetBytes == wait->offsetBytes;
            });
        if (signal == nullptr || signal > wait)
            return std::nullopt;
        const Event* release = nearest(&m_a, 1, [&](const Event& event, const Site& site) {
            return &event <= signal && site.releases();
        });
        const Event* acquire = nearest(&m_b, -1, [&](const Event& event, const Site& site) {
            return &event >= wait && site.acquires();
        });
        const std::string flag = "the signal goes through " + cellPhrase(m_trace, *signal) + ", but ";
        const std::string before = "between " + lineOf(m_a) + " and " + lineOf(*signal);
        const std::string after = "between " + lineOf(*wait) + " and " + lineOf(m_b);
        const std::string add = "Add __threadfence() ";
        if (release == nullptr && acquire == nullptr)
            return Explanation{flag + "neither thread has a fence", add + before + ", and " + after + "."};
        if (release == nullptr || acquire == nullptr)
            return Explanation{flag + "only the " + (release != nullptr ? "first" : "second") +
                                   " thread has a fence, and both need one",
                               add + (release != nullptr ? after : before) + "."};
        for (const Event* link : {release, signal, wait, acquire})
            if (!isSameBlock() && m_trace.siteOf(*link).scope == Scope::Block)
                return Explanation{flag + lineOf(*link) +
                                       " has block scope, and the threads are in different blocks",
                                   "Use device scope there."};
        return std::nullopt;
    }

    const Trace& m_trace;
    const Launch& m_launch;
    EventIndex m_first;
    EventIndex m_second;
    const Event& m_a;
    const Event& m_b;
};

} // namespace

void describeRace(const Trace& trace, Finding& race) {
    const EventIndex second = race.example.at(1);
    const RacePair pair(trace, race.example.at(0), second);
    const Explanation explanation = pair.explain();
    const Event& a = trace.events[race.example[0]];
    const Event& b = trace.events[second];
    race.title = std::string("Race between ") + (pair.isSameBlock() ? "threads" : "blocks") + " on " +
                 trace.buffer(b.buffer).name;
    const bool isOneValue = race.severity == Severity::Warning && a.kind == EventKind::Store &&
                            b.kind == EventKind::Store && a.written() == b.written();
    const std::string cell = cellPhrase(trace, a) == cellPhrase(trace, b)
                                 ? (isOneValue ? "the same value" : "it")
                                 : cellPhrase(trace, b);
    race.message = capitalized(accessPhrase(trace, race.example[0])) + " and " + threadPhrase(trace, second) +
                   " " + verbOf(b) + " " + cell + " at " + linePhrase(trace, b) +
                   ", and nothing orders the two: " + explanation.reason + ".";
    race.advice = explanation.advice;
}

} // namespace blockscope
