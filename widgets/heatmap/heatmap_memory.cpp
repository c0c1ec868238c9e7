#include "widgets/heatmap/heatmap_memory.h"

#include "gpu/analysis/order/partial_log.h"

#include <algorithm>

namespace blockscope {
namespace {

/// The latest launch that has begun, or else the first.
std::uint32_t launchUnderWay(const Trace& trace, const Moment& moment) {
    std::uint32_t latest = 0;
    for (std::uint32_t number = 1; number < trace.launches.size(); ++number) {
        const Launch& launch = trace.launches[number];
        if (launch.eventCount == 0)
            continue;
        // On a GPU the first event of the log need not have the first time.
        const bool followsAll = trace.run.backend == Backend::Gpu && launch.firstEvent > 0 &&
                                moment.latestEvent().value_or(0) >= launch.firstEvent;
        if (followsAll || moment.includes(launch.firstEvent, trace.events[launch.firstEvent]))
            latest = number;
    }
    return latest;
}

bool hostMayWriteLater(const AnalyzedRun& run, BufferId buffer, std::uint32_t launch) {
    const Trace& whole = run.whole().trace;
    // A cut run ends with its last launch, and a whole one when the program does.
    if (!whole.program || (run.cutFrom && launch + 1 == run.trace.launches.size()))
        return false;
    return whole.buffer(buffer).initialized ||
           std::ranges::any_of(run.transfers(), [&](const Transfer& transfer) {
               return transfer.buffer == buffer && transfer.writes &&
                      transfer.launchesBefore > run.firstLaunch + launch;
           });
}

bool logsBlockUpTo(const AnalyzedRun& run, const BufferCopy& copy, const std::optional<Moment>& moment) {
    const Coverage coverage = run.coverageOf(copy);
    if (coverage != Coverage::Beginning || !moment)
        return coverage == Coverage::Whole;
    const std::span<const Event> events = run.trace.eventsOf(run.trace.launches[copy.launch]);
    const auto last = std::find_if_not(events.rbegin(), events.rend(), isSparse);
    return last != events.rend() && moment->time < last->time;
}

} // namespace

MemoryAtMoment::MemoryAtMoment(HeatmapIndex& index, const BufferCopy& copy, std::optional<Moment> moment,
                               const std::stop_token& stop)
    : m_run(index.run()), m_id(copy.buffer), m_buffer(&m_run->trace.buffer(copy.buffer)),
      m_map(m_run->cellsOf(copy)), m_finalValues(m_run->valuesOf(copy)),
      m_moment(index.beforeEnd(moment, copy.buffer, stop)) {
    const Trace& trace = m_run->trace;
    const bool isGlobal = m_buffer->space == MemorySpace::Global;
    m_missesWrites = std::ranges::any_of(trace.launches, [&](const Launch& launch) {
        return launch.droppedEvents > 0 || (isGlobal && (launch.summary || hasUnloggedBlocks(trace, launch)));
    });
    m_isUnlogged = !isGlobal && !logsBlockUpTo(*m_run, copy, m_moment);
    if (isGlobal && !trace.launches.empty())
        m_launch = m_moment ? launchUnderWay(trace, *m_moment)
                            : static_cast<std::uint32_t>(trace.launches.size() - 1);
    if (!m_moment)
        return;
    m_log = index.logOf(copy, stop);
    m_start = index.startOf(m_id, m_launch, stop);
    m_launchStart = m_launch == 0 ? 0 : trace.launches[m_launch].firstEvent;
    const Trace& whole = m_run->whole().trace;
    m_driftsUnseen = whole.program && whole.buffer(m_id).initialized && !m_start->isExact;
    m_endsByLog = !m_missesWrites && !(isGlobal && hostMayWriteLater(*m_run, m_id, m_launch));
}

std::size_t MemoryAtMoment::countHappened(std::span<const EventIndex> events) const {
    return m_moment ? m_log->countHappened(events, *m_moment) : events.size();
}

CellNow MemoryAtMoment::atEnd(std::size_t cell) const {
    CellNow now{.isFinal = true, .facts = finalFacts(cell)};
    if (m_run->knowsValue(m_id, cell, now.facts)) {
        now.value = CellNow::Value::Known;
        now.bits = bitsOfCell(m_buffer->type, m_finalValues, cell);
    } else if (m_buffer->space == MemorySpace::Shared && now.facts.candidates > 0) {
        now.value = CellNow::Value::InDoubt;
    }
    return now;
}

CellNow MemoryAtMoment::atLaunchStart(std::size_t cell) const {
    const bool byHost = m_start->latestHostWrite(cell) != kNoEvent;
    const std::span<const EventIndex> writes = m_log->writesOf(cell);
    const bool isFilled = m_start->filled.empty() || m_start->filled[cell] || byHost ||
                          (!writes.empty() && writes.front() < m_launchStart);
    CellNow now{.facts = {.race = finalFacts(cell).race}};
    if (m_start->values.empty() || (!m_start->isExact && (byHost || m_driftsUnseen)))
        return now;
    now.bits = bitsOfCell(m_buffer->type, m_start->values, cell);
    now.value = isFilled ? CellNow::Value::Known : CellNow::Value::Unknown;
    return now;
}

CellNow MemoryAtMoment::at(std::size_t cell) const {
    if (!m_moment)
        return atEnd(cell);
    const std::span<const EventIndex> writes = m_log->writesOf(cell);
    // The final buffer then tells more than the log does: which of several racing writes won.
    if (m_endsByLog && !writes.empty() && hasHappened(writes.back()) &&
        countHappened(writes) == writes.size())
        if (const CellNow last = atEnd(cell); last.value != CellNow::Value::Unknown)
            return last;

    const EventIndex afterHost = m_start->latestHostWrite(cell);
    const EventIndex first = afterHost == kNoEvent ? 0 : afterHost;
    const CellNow start = atLaunchStart(cell);
    CellNow now = start;
    m_log->applyWrites(now, cell, first, *m_moment);
    if (now.facts.candidates > 0 && now.facts.writer < m_launchStart &&
        (m_start->isExact || m_driftsUnseen)) {
        // The snapshot outranks the writes of earlier launches.
        if (start.value != CellNow::Value::Known ||
            (now.value == CellNow::Value::Known && now.bits != start.bits))
            now.facts = start.facts;
        now.value = start.value;
        now.bits = start.bits;
    }
    if (m_missesWrites && m_moment != Moment::start()) {
        now.facts = start.facts;
        if (const CellNow last = atEnd(cell); last.value != now.value || last.bits != now.bits)
            now.value = CellNow::Value::InDoubt;
    }
    return now;
}

} // namespace blockscope
