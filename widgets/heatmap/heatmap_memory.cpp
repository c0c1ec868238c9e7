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

} // namespace

MemoryAtMoment::MemoryAtMoment(HeatmapIndex& index, const BufferCopy& copy, std::optional<Moment> moment,
                               const std::stop_token& stop)
    : m_run(index.run()), m_id(copy.buffer), m_buffer(&m_run->trace.buffer(copy.buffer)),
      m_map(m_run->cellsOf(copy)), m_finalValues(m_run->valuesOf(copy)),
      m_moment(index.beforeEnd(moment, stop)) {
    const Trace& trace = m_run->trace;
    const bool isGlobal = m_buffer->space == MemorySpace::Global;
    m_missesWrites = std::ranges::any_of(trace.launches, [&](const Launch& launch) {
        return launch.droppedEvents > 0 || (isGlobal && hasUnloggedBlocks(trace, launch));
    });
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
    const auto happened = [this](EventIndex event) { return hasHappened(event); };
    if (!m_moment)
        return events.size();
    if (m_run->trace.run.backend == Backend::Gpu)
        return std::ranges::count_if(events, happened);
    return std::partition_point(events.begin(), events.end(), happened) - events.begin();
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

void MemoryAtMoment::applyInOrder(CellNow& now, std::size_t cell, EventIndex first) const {
    const Trace& trace = m_run->trace;
    const std::span<const EventIndex> writes = m_log->writesOf(cell);
    std::uint64_t open = CellBits::wholeMask(m_buffer->type);
    for (std::size_t at = countHappened(writes); at-- > 0 && writes[at] >= first && open != 0;) {
        const Event& write = trace.events[writes[at]];
        if (changesNothing(write))
            continue;
        if (now.facts.candidates == 0)
            now.facts = {writes[at], 1, 1, now.facts.race};
        const CellBits written = CellBits::writtenBy(trace, write, cell);
        now.bits = (now.bits & ~(written.mask & open)) | (written.bits & open);
        open &= ~written.mask;
    }
    if (open == 0 || (now.facts.candidates > 0 && m_buffer->space == MemorySpace::Shared))
        now.value = CellNow::Value::Known;
}

void MemoryAtMoment::applyUnordered(CellNow& now, std::size_t cell, EventIndex first) const {
    const Trace& trace = m_run->trace;
    const std::span<const EventIndex> writes = m_log->writesOf(cell);
    const std::span<const EventIndex> overwriters = m_log->overwritersOf(cell);
    const std::uint64_t whole = CellBits::wholeMask(m_buffer->type);
    // The bytes that the writes of the launch in hand have set, and those of which they disagree.
    std::uint64_t set = 0;
    std::uint64_t doubted = 0;
    std::uint64_t covered = 0;
    EventIndex launchEnd = 0;
    for (std::size_t at = 0; at < writes.size(); ++at) {
        const Event& write = trace.events[writes[at]];
        if (writes[at] < first || !hasHappened(writes[at]) || changesNothing(write) ||
            (overwriters[at] != kNoEvent && hasHappened(overwriters[at])))
            continue;
        if (writes[at] >= launchEnd) {
            const Launch& launch = trace.launches[trace.launchIndexOf(writes[at])];
            launchEnd = launch.firstEvent + launch.eventCount;
            now.facts = {writes[at], 1, 1, now.facts.race};
            set = 0;
        } else if (write.thread != trace.events[now.facts.writer].thread) {
            now.facts.candidates = 2;
            if (blockOfEvent(trace, writes[at]) != blockOfEvent(trace, now.facts.writer))
                now.facts.candidateBlocks = 2;
        } else {
            now.facts.writer = writes[at];
        }
        const CellBits written = CellBits::writtenBy(trace, write, cell);
        doubted = (doubted & (set | ~written.mask)) | ((now.bits ^ written.bits) & written.mask & set);
        now.bits = (now.bits & ~written.mask) | written.bits;
        set |= written.mask;
        covered |= written.mask;
    }
    if (doubted != 0)
        now.value = CellNow::Value::InDoubt;
    else if (covered == whole || (covered != 0 && m_buffer->space == MemorySpace::Shared))
        now.value = CellNow::Value::Known;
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
    if (m_run->trace.run.backend == Backend::Gpu)
        applyUnordered(now, cell, first);
    else
        applyInOrder(now, cell, first);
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
