#include "gpu/analysis/analysis.h"

#include "gpu/analysis/block_tracker.h"
#include "gpu/analysis/faults.h"
#include "gpu/analysis/hangs.h"
#include "gpu/analysis/measures.h"
#include "gpu/analysis/race_checker.h"
#include "gpu/analysis/race_wording.h"
#include "gpu/analysis/uninitialized_reads.h"
#include "gpu/analysis/writer_tracker.h"
#include "gpu/support/error.h"

#include <algorithm>

namespace blockscope {
namespace {

constexpr EventIndex kEventsBetweenStopChecks = 65536;

/// One pass over the log, for everything that needs to know what happens before what.
class OrderedPass {
public:
    OrderedPass(const Trace& trace, std::stop_token stop)
        : m_trace(trace), m_stop(std::move(stop)), m_races(trace, FindingKind::Race), m_writers(trace),
          m_reads(trace), m_blocks(trace) {}

    void run(Analysis& analysis) {
        for (std::size_t buffer = 0; buffer < m_trace.buffers.size(); ++buffer)
            if (m_trace.buffers[buffer].space == MemorySpace::Global)
                cellsOf({static_cast<BufferId>(buffer)});
        for (std::uint32_t launch = 0; launch < m_trace.launches.size(); ++launch)
            readLaunch(launch);
        analysis.cells = std::move(m_cells.all());
        m_writers.finish(analysis.cells);
        analysis.blocks = m_blocks.takeSpans();
        std::vector<Finding> races = m_races.take();
        for (Finding& race : races)
            describeRace(m_trace, race);
        for (const std::vector<Finding>& findings :
             {std::move(races), m_reads.take(), m_blocks.takeFindings()})
            analysis.findings.insert(analysis.findings.end(), findings.begin(), findings.end());
    }

private:
    CellMap& cellsOf(const BufferCopy& copy) {
        CellMap& map = m_cells[copy];
        if (map.cells.empty()) {
            const Buffer& buffer = m_trace.buffer(copy.buffer);
            map.cells.resize(buffer.cellCount());
            map.values.resize(buffer.space == MemorySpace::Shared ? buffer.sizeBytes() : 0);
        }
        return map;
    }

    void readLaunch(std::uint32_t number) {
        const Launch& launch = m_trace.launches[number];
        SyncOrder order(m_trace, launch);
        RaceChecker checker(m_trace, launch, m_races);
        for (EventIndex index = launch.firstEvent; index < launch.firstEvent + launch.eventCount; ++index) {
            if (index % kEventsBetweenStopChecks == 0 && m_stop.stop_requested())
                throw Cancelled();
            const Event& event = m_trace.events[index];
            const std::vector<EventIndex> openedBarrier = order.enter(index);
            m_blocks.note(event, number, order.block(), order.endsBlock(), openedBarrier);
            if (event.touchesMemory()) {
                const BufferCopy copy = copyOf(m_trace, event, number, order.block());
                CellMap& cells = cellsOf(copy);
                checker.check(index, copy, order, cells);
                m_reads.check(index, copy, order);
                if (event.writes())
                    m_writers.noteWrite(index, copy, order, cells);
            } else if (order.endsBlock()) {
                checker.dropBlock(number, order.block());
                m_reads.endBlock(number, order.block());
            }
            order.leave();
        }
        m_reads.endLaunch(launch.end == LaunchEnd::Finished);
        m_blocks.endLaunch();
    }

    const Trace& m_trace;
    std::stop_token m_stop;
    FindingGroups m_races;
    WriterTracker m_writers;
    UninitializedReads m_reads;
    BlockTracker m_blocks;
    PerCopy<CellMap> m_cells;
};

/// A run that Blockscope cut short has no result: its buffers are not the program's answer.
void checkResult(const Trace& trace, Analysis& analysis) {
    if (std::ranges::any_of(trace.launches,
                            [](const Launch& launch) { return launch.end >= LaunchEnd::TimedOut; }))
        return;
    for (const Buffer& buffer : trace.buffers) {
        analysis.checkedCells += buffer.isChecked() ? buffer.cellCount() : 0;
        analysis.wrongCells += buffer.countWrong(buffer.after);
    }
    if (analysis.checkedCells > 0)
        analysis.result = analysis.wrongCells > 0 ? Result::Wrong : Result::Right;
}

/// Lower comes first. What stopped the program outranks what it did; a race in which a value is read tells
/// more than one between two writes, or one between lanes, which seldom does harm.
int rankOf(const Trace& trace, const Finding& finding) {
    if (finding.kind == FindingKind::LaunchError || finding.kind == FindingKind::Hang ||
        finding.kind == FindingKind::Trap)
        return 0;
    if (finding.severity == Severity::Warning)
        return 6;
    if (finding.kind != FindingKind::Race)
        return finding.kind == FindingKind::PrintfOverflow ? 5 : 1;
    const Event& a = trace.events[finding.example.front()];
    const Event& b = trace.events[finding.example.back()];
    const Launch& launch = trace.launches[trace.launchIndexOf(finding.example.front())];
    if (launch.blockOf(a.thread) == launch.blockOf(b.thread) &&
        launch.indexInBlock(a.thread) / kWarpSize == launch.indexInBlock(b.thread) / kWarpSize)
        return a.reads() || b.reads() ? 3 : 4;
    return a.reads() || b.reads() ? 2 : 3;
}

} // namespace

Analysis analyze(const Trace& trace, const std::stop_token& stop, Depth depth) {
    Analysis analysis;
    analysis.findings = findFaults(trace);
    for (const Launch& launch : trace.launches)
        if (launch.end == LaunchEnd::Hung)
            analysis.findings.push_back(describeHang(trace, launch));
    OrderedPass(trace, stop).run(analysis);
    std::ranges::stable_sort(analysis.findings, {},
                             [&](const Finding& finding) { return rankOf(trace, finding); });
    if (depth == Depth::Findings) {
        analysis.cells.clear();
        analysis.blocks.clear();
    }
    analysis.measures = measureLines(trace);
    checkResult(trace, analysis);
    analysis.incompleteReasons = findIncompleteReasons(trace);
    analysis.verdict = !analysis.findings.empty()           ? Verdict::Findings
                       : analysis.incompleteReasons.empty() ? Verdict::Clean
                                                            : Verdict::Incomplete;
    return analysis;
}

} // namespace blockscope
