#include "gpu/analysis/explain/cell_races.h"

#include "gpu/analysis/cell_bytes.h"
#include "gpu/analysis/checks/race_checker.h"
#include "gpu/analysis/checks/stream_races.h"
#include "gpu/support/error.h"

#include <algorithm>

namespace blockscope {
namespace {

/// A launch's log with all that decides whether two of its accesses race.
class LaunchReplay {
public:
    LaunchReplay(const Trace& trace, const Launch& launch)
        : m_trace(trace), m_launch(launch), m_isPartial(hasUnloggedBlocks(trace, launch)),
          m_order(trace, launch), m_relays(trace, launch), m_toolkit(trace, launch) {}

    /// Calls `visit(index, copy)` for each access, while `order()` has entered it.
    template <typename Visit>
    void run(const std::stop_token& stop, Visit visit) {
        const auto number = static_cast<std::uint32_t>(&m_launch - m_trace.launches.data());
        const EventIndex end = m_launch.firstEvent + m_launch.eventCount;
        for (EventIndex index = m_launch.firstEvent; index < end; ++index) {
            if (index % 65536 == 0 && stop.stop_requested())
                throw Cancelled();
            const Event& event = m_trace.events[index];
            if (!isInOrder(m_trace, m_launch, event))
                continue;
            m_order.enter(index);
            if (event.touchesMemory())
                visit(index, copyOf(m_trace, event, number, m_order.block()));
            if (m_isPartial)
                m_relays.note(index);
            m_order.leave();
        }
    }

    /// `entered` is the access being visited. Empty if the two do not race.
    std::optional<Severity> severityOf(EventIndex earlier, EventIndex entered) {
        const Event& a = m_trace.events[earlier];
        const Event& b = m_trace.events[entered];
        if (m_order.orders(earlier) || (m_isPartial && m_relays.mayOrder(earlier, entered)))
            return std::nullopt;
        const auto severity =
            severityIfUnordered(m_trace, a, b, m_launch.blockOf(a.thread) == m_order.block());
        return severity && !m_toolkit.dismissesRace(a, b, *severity) ? severity : std::nullopt;
    }

    [[nodiscard]] const SyncOrder& order() const { return m_order; }
    [[nodiscard]] RaceChecker checker(FindingGroups& races) {
        return {m_trace, m_launch, races, m_toolkit, m_isPartial ? &m_relays : nullptr};
    }

private:
    const Trace& m_trace;
    const Launch& m_launch;
    bool m_isPartial;
    SyncOrder m_order;
    UnloggedRelays m_relays;
    ToolkitCalls m_toolkit;
};

bool overlapInCell(const Trace& trace, EventIndex first, EventIndex second, std::size_t cell) {
    const Event& a = trace.events[first];
    const Event& b = trace.events[second];
    const ByteRange bytes = bytesOfCell(trace.buffer(a.buffer), cell);
    const std::uint32_t ofA = usedBytesIn(a, trace.siteOf(a), bytes);
    const std::uint32_t ofB = usedBytesIn(b, trace.siteOf(b), bytes);
    return ofA != 0 && ofB != 0 && masksOverlap(ofA, ofB, b.offsetBytes - a.offsetBytes);
}

} // namespace

void forEachRacingWrite(const Trace& trace, std::span<const CellEvent> accesses, const std::stop_token& stop,
                        const std::function<void(const RacingWrite&)>& visit) {
    if (accesses.empty())
        return;
    struct Watched {
        std::vector<std::size_t> accesses;
        std::vector<EventIndex> writesSoFar;
    };
    const std::uint32_t number = trace.launchIndexOf(accesses.front().event);
    const Launch& launch = trace.launches[number];
    std::map<std::pair<BufferCopy, std::size_t>, Watched> cells;
    for (std::size_t each = 0; each < accesses.size(); ++each) {
        const Event& event = trace.events[accesses[each].event];
        cells[{copyOf(trace, event, number, launch.blockOf(event.thread)), accesses[each].cell}]
            .accesses.push_back(each);
    }
    LaunchReplay replay(trace, launch);
    std::vector<bool> followsOwnWrite(accesses.size());
    const auto compare = [&](std::size_t each, EventIndex write) {
        const auto [earlier, later] = std::minmax(accesses[each].event, write);
        if (overlapInCell(trace, earlier, later, accesses[each].cell))
            if (const std::optional<Severity> severity = replay.severityOf(earlier, later))
                visit({each, write, *severity, followsOwnWrite[each]});
    };
    replay.run(stop, [&](EventIndex index, const BufferCopy& copy) {
        const Event& event = trace.events[index];
        const ByteRange extent = extentOf(event, trace.siteOf(event));
        const std::size_t cellBytes = sizeOf(trace.buffer(event.buffer).type);
        for (auto entry = cells.lower_bound({copy, extent.begin / cellBytes});
             entry != cells.end() && entry->first.first == copy &&
             entry->first.second * cellBytes < extent.end;
             ++entry) {
            Watched& watched = entry->second;
            for (const std::size_t each : watched.accesses) {
                if (accesses[each].event < index && event.writes())
                    compare(each, index);
                if (accesses[each].event != index)
                    continue;
                followsOwnWrite[each] = std::ranges::any_of(watched.writesSoFar, [&](EventIndex write) {
                    return trace.events[write].thread == event.thread;
                });
                for (const EventIndex write : watched.writesSoFar)
                    compare(each, write);
            }
            if (event.writes())
                watched.writesSoFar.push_back(index);
        }
    });
}

std::vector<Finding> racesInLaunch(const Trace& trace, std::uint32_t launch, const BufferCopy& copy,
                                   std::size_t cell, const std::stop_token& stop) {
    const ByteRange bytes = bytesOfCell(trace.buffer(copy.buffer), cell);
    FindingGroups groups(trace, FindingKind::Race);
    LaunchReplay replay(trace, trace.launches[launch]);
    RaceChecker checker = replay.checker(groups);
    replay.run(stop, [&](EventIndex index, const BufferCopy& touched) {
        const Event& event = trace.events[index];
        if (touched == copy && usedBytesIn(event, trace.siteOf(event), bytes) != 0)
            checker.check(index, copy, replay.order(), nullptr);
    });
    std::vector<Finding> races = groups.take();
    std::erase_if(races, [&](const Finding& race) {
        return !overlapInCell(trace, race.example.front(), race.example.back(), cell);
    });
    return races;
}

std::vector<Finding> racesBetweenOperations(const Trace& trace, BufferId buffer, std::size_t cell,
                                            const std::stop_token& stop) {
    if (!trace.program || trace.buffer(buffer).space != MemorySpace::Global)
        return {};
    return findStreamRaces(trace, operationsOf(trace),
                           {.stop = stop, .only = std::pair(buffer, bytesOfCell(trace.buffer(buffer), cell))})
        .races;
}

} // namespace blockscope
