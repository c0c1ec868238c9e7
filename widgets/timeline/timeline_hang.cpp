#include "widgets/timeline/timeline_hang.h"

#include "gpu/analysis/order/partial_log.h"
#include "gpu/analysis/wording/phrases.h"
#include "widgets/model/run_wording.h"
#include "widgets/model/step.h"

#include <algorithm>
#include <set>

namespace blockscope {
namespace {

constexpr std::size_t kMostWaitChains = 3;

/// The threads that wait for ever in one way at one place.
struct WaitingGroup {
    const Stretch* example = nullptr;
    std::uint64_t threads = 0;
};

class HangTeller {
public:
    HangTeller(const AnalyzedRun& run, const std::vector<Stretch>& stretches)
        : m_run(run), m_trace(run.trace),
          m_launch(*std::ranges::find(run.trace.launches, LaunchEnd::Hung, &Launch::end)) {
        for (const Stretch& stretch : stretches)
            if (stretch.isEndless && stretch.doing != Doing::Living &&
                isOfLaunch(run.analysis.blocks[stretch.block]))
                m_waits.push_back(&stretch);
        for (const Event& event : m_trace.eventsOf(m_launch))
            if (event.kind == EventKind::Stopped)
                m_loops[event.thread] = event.site;
        std::map<std::pair<Doing, SourcePosition>, std::size_t> places;
        for (const Stretch* wait : m_waits) {
            const auto [place, isNew] = places.try_emplace(placeOf(*wait), m_groups.size());
            if (isNew)
                m_groups.push_back({wait});
            WaitingGroup& group = m_groups[place->second];
            group.threads += wait->threads;
            // A thread whose last deed was a poll tells more than one that reads nothing.
            if (wait->doing == Doing::Spinning && !eventOf(*group.example).reads() && eventOf(*wait).reads())
                group.example = wait;
        }
        std::ranges::stable_sort(
            m_groups, {}, [this](const WaitingGroup& group) { return !eventOf(*group.example).reads(); });
    }

    [[nodiscard]] HangExplanation tell() const {
        HangExplanation explanation{.neverStarted = countNeverStarted()};
        // Those who wait for a spinner go in front of its chain, and the rest get chains of their own.
        std::vector<const WaitingGroup*> told;
        for (const WaitingGroup& group : m_groups) {
            if (group.example->doing != Doing::Spinning || explanation.chains.size() == kMostWaitChains)
                continue;
            WaitChain chain{waiterOf(group)};
            if (const auto awaited = awaitedBySpinner(*group.example, explanation.neverStarted))
                chain.push_back(*awaited);
            if (const WaitingGroup* behind = largestHeldUpBy(*group.example)) {
                chain.insert(chain.begin(), waiterOf(*behind));
                told.push_back(behind);
            }
            explanation.chains.push_back(std::move(chain));
        }
        for (const WaitingGroup& group : m_groups)
            if (group.example->doing == Doing::AtBarrier && explanation.chains.size() < kMostWaitChains &&
                std::ranges::count(told, &group) == 0)
                explanation.chains.push_back({waiterOf(group), awaitedAtBarrier(*group.example)});
        return explanation;
    }

private:
    [[nodiscard]] std::pair<Doing, SourcePosition> placeOf(const Stretch& wait) const {
        if (wait.doing == Doing::Stalled)
            return {wait.doing, {}};
        const Event& event = eventOf(wait);
        const SiteId site = wait.doing == Doing::Spinning ? m_loops.at(event.thread) : event.site;
        return {wait.doing, m_trace.sites[indexOf(site)].position};
    }

    [[nodiscard]] const Event& eventOf(const Stretch& wait) const { return m_trace.events[wait.event]; }

    [[nodiscard]] QString nameOfThread(EventIndex event) const {
        const QString block = qtText(blockPhrase(m_launch, m_launch.blockOf(m_trace.events[event].thread)));
        return (m_launch.config.grid.count() == 1 ? "" : block + ", ") + threadName(m_trace, event);
    }

    [[nodiscard]] bool isOfLaunch(const BlockSpan& span) const {
        return &m_trace.launches[span.launch] == &m_launch;
    }

    [[nodiscard]] std::uint64_t countNeverStarted() const {
        if (m_launch.summary)
            return std::ranges::count(m_launch.summary->blocks, BlockLife::State::NeverStarted,
                                      &BlockLife::state);
        const BlockRange logged = m_trace.run.loggedBlocks.value_or(BlockRange{0, ~0U});
        const std::uint64_t end = std::min(m_launch.config.grid.count(), std::uint64_t{logged.last} + 1);
        const auto started = std::ranges::count_if(m_run.analysis.blocks, [&](const BlockSpan& span) {
            return isOfLaunch(span) && logged.holds(span.block);
        });
        return end - std::min<std::uint64_t>(end, logged.first + started);
    }

    [[nodiscard]] QString deedOf(const Stretch& wait) const {
        const Event& event = eventOf(wait);
        if (wait.doing == Doing::Stalled)
            return QObject::tr("held up by other lanes");
        const SourcePosition place = placeOf(wait).second;
        const QString line = lineText(m_trace, place.file, place.line);
        const bool spins = wait.doing == Doing::Spinning;
        const QString deed = spins && !event.reads() ? QObject::tr("repeats a loop")
                             : spins ? QObject::tr("spins on %1").arg(accessedCellName(m_trace, event))
                             : event.kind == EventKind::Barrier ? QObject::tr("at the barrier")
                                                                : QObject::tr("in __syncwarp()");
        return line.isEmpty() ? deed : deed + ", " + line;
    }

    [[nodiscard]] Waiter waiterOf(const WaitingGroup& group) const {
        const Stretch& wait = *group.example;
        QString who = nameOfThread(wait.event);
        // The cell, and whoever wrote it, are those of the one spinner that is named.
        if (group.threads > 1)
            who = wait.doing == Doing::Spinning
                      ? QObject::tr("%1 and %2 more").arg(who, numberText(group.threads - 1))
                      : QObject::tr("%1 threads").arg(numberText(group.threads));
        return {who, deedOf(wait), wait.doing, wait.event,
                wait.doing == Doing::Spinning ? nameOfThread(wait.event) : QString()};
    }

    /// `waiter` cannot go on before `other` does.
    [[nodiscard]] bool isHeldUpBy(const Stretch& waiter, const Stretch& other) const {
        if (waiter.block != other.block || waiter.doing == Doing::Spinning ||
            placeOf(waiter) == placeOf(other))
            return false;
        const Event& arrival = eventOf(waiter);
        const bool sameWarp = waiter.thread / kWarpSize == other.thread / kWarpSize;
        if (waiter.doing == Doing::Stalled)
            return sameWarp;
        if (arrival.kind == EventKind::WarpSync)
            return sameWarp && (arrival.value >> other.thread % kWarpSize & 1) != 0;
        // Two calls of one barrier meet each other.
        const bool isThere = other.doing == Doing::AtBarrier && eventOf(other).kind == EventKind::Barrier &&
                             eventOf(other).value == arrival.value;
        return !isThere && (arrival.value2 == 0 || arrival.value2 >= m_launch.threadsPerBlock());
    }

    [[nodiscard]] const WaitingGroup* largestHeldUpBy(const Stretch& spinner) const {
        const WaitingGroup* largest = nullptr;
        for (const WaitingGroup& group : m_groups)
            if (isHeldUpBy(*group.example, spinner) && (!largest || group.threads > largest->threads))
                largest = &group;
        return largest;
    }

    [[nodiscard]] Waiter awaitedAtBarrier(const Stretch& waiter) const {
        for (const Stretch* other : m_waits)
            if (isHeldUpBy(waiter, *other))
                return waiterOf({other, 1});
        const Event& arrival = eventOf(waiter);
        return {arrival.kind == EventKind::Barrier && arrival.value2 != 0
                    ? QObject::tr("%1 threads in all").arg(numberText(arrival.value2))
                    : QObject::tr("the other threads"),
                QObject::tr("too few ever arrive")};
    }

    /// Those of the launch that change the cell which `poll` reads, in log order.
    [[nodiscard]] std::vector<EventIndex> writesSeenBy(const Event& poll) const {
        const bool isShared = m_trace.buffer(poll.buffer).space == MemorySpace::Shared;
        std::vector<EventIndex> writes;
        for (EventIndex index = m_launch.firstEvent; index < m_launch.firstEvent + m_launch.eventCount;
             ++index) {
            const Event& event = m_trace.events[index];
            if (event.buffer == poll.buffer && event.writes() && event.touchesMemory() &&
                (event.kind == EventKind::Store || event.value != event.value2) &&
                event.offsetBytes < poll.offsetBytes + m_trace.siteOf(poll).sizeBytes &&
                poll.offsetBytes < event.offsetBytes + m_trace.siteOf(event).sizeBytes &&
                (!isShared || m_launch.blockOf(event.thread) == m_launch.blockOf(poll.thread)))
                writes.push_back(index);
        }
        return writes;
    }

    /// A write whose value the plain load of `poll` would see if it were made again.
    [[nodiscard]] bool wasMissed(const Event& poll, const Event& write) const {
        return m_trace.siteOf(poll).ordering == Ordering::Weak && write.thread != poll.thread &&
               write.offsetBytes == poll.offsetBytes &&
               m_trace.siteOf(write).sizeBytes == m_trace.siteOf(poll).sizeBytes &&
               write.written()[0] != poll.value;
    }

    [[nodiscard]] bool waitsForEver(const Event& event) const {
        const auto span =
            spanIndexOf(m_run.analysis, {static_cast<std::uint32_t>(m_trace.launches.size() - 1),
                                         m_launch.blockOf(event.thread)});
        return std::ranges::any_of(m_waits, [&](const Stretch* wait) {
            return wait->block == span && wait->holds(m_launch.indexInBlock(event.thread));
        });
    }

    [[nodiscard]] std::optional<Waiter> awaitedBySpinner(const Stretch& spinner,
                                                         std::uint64_t neverStarted) const {
        const Event& poll = eventOf(spinner);
        if (!poll.reads())
            return Waiter{QObject::tr("nothing that can happen"), QObject::tr("the loop reads no memory")};
        if (!poll.touchesMemory() || poll.buffer == kNoBuffer)
            return std::nullopt;
        const QString cell = accessedCellName(m_trace, poll);
        if (m_launch.summary || hasUnloggedBlocks(m_trace, m_launch))
            return Waiter{QObject::tr("a write to %1").arg(cell), QObject::tr("not all blocks are logged")};
        std::vector<EventIndex> writes = writesSeenBy(poll);
        if (!writes.empty() && wasMissed(poll, m_trace.events[writes.back()]))
            return Waiter{
                nameOfThread(writes.back()),
                QObject::tr("%1, unseen").arg(stepDeed(m_trace, {writes.back(), writes.back() + 1})),
                std::nullopt, writes.back()};
        if (neverStarted > 0 && m_trace.buffer(poll.buffer).space == MemorySpace::Global)
            return Waiter{neverStarted == 1
                              ? QObject::tr("1 block that never started")
                              : QObject::tr("%1 blocks that never started").arg(numberText(neverStarted)),
                          QObject::tr("no other can change %1").arg(cell)};
        std::erase_if(writes, [&](EventIndex write) { return m_trace.events[write].thread == poll.thread; });
        std::set<ThreadId> writers;
        for (const EventIndex write : writes)
            writers.insert(m_trace.events[write].thread);
        if (writers.empty())
            return Waiter{QObject::tr("a write that never comes"),
                          QObject::tr("no other thread wrote %1").arg(cell)};
        if (writers.size() > 1)
            return Waiter{QObject::tr("%1 threads wrote %2").arg(numberText(writers.size()), cell),
                          QObject::tr("all have ended or wait too")};
        return Waiter{nameOfThread(writes.back()),
                      (waitsForEver(m_trace.events[writes.back()])
                           ? QObject::tr("wrote %1, and now waits too")
                           : QObject::tr("wrote %1, and has ended"))
                          .arg(cell),
                      std::nullopt, writes.back()};
    }

    const AnalyzedRun& m_run;
    const Trace& m_trace;
    const Launch& m_launch;
    /// By block and thread.
    std::vector<const Stretch*> m_waits;
    std::vector<WaitingGroup> m_groups;
    /// Where the watchdog found each thread that repeats.
    std::map<ThreadId, SiteId> m_loops;
};

} // namespace

HangExplanation tellHang(const AnalyzedRun& run, const std::vector<Stretch>& stretches) {
    if (std::ranges::count(run.trace.launches, LaunchEnd::Hung, &Launch::end) == 0)
        return {};
    return HangTeller(run, stretches).tell();
}

QString chainText(const WaitChain& chain) {
    QStringList parts;
    for (const Waiter& waiter : chain)
        parts << QString("%1 (%2)").arg(waiter.who, waiter.what);
    return parts.join(QObject::tr(" waits for ")) + '.';
}

} // namespace blockscope
