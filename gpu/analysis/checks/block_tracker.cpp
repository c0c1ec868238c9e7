#include "gpu/analysis/checks/block_tracker.h"

#include "gpu/analysis/wording/fix_proposals.h"
#include "gpu/analysis/wording/phrases.h"

#include <algorithm>

namespace blockscope {
namespace {

void widen(TimeSpan& span, std::uint64_t time) {
    span = {std::min(span.begin, time), std::max(span.end, time)};
}

} // namespace

void BlockTracker::note(const Event& event, std::uint32_t launch, BlockId block, bool endsBlock,
                        const std::vector<EventIndex>& openedBarrier) {
    const TimeSpan wait = openedBarrier.empty() ? TimeSpan{} : noteBarrier(openedBarrier);
    if (m_depth == Depth::Findings)
        return;
    if (m_last == nullptr || m_last->block != block)
        m_last = &m_current.try_emplace(block, BlockSpan{launch, block, event.sm, {event.time, event.time}})
                      .first->second;
    widen(m_last->time, event.time);
    m_last->finished = endsBlock;
    if (!openedBarrier.empty())
        m_last->barrierWaits.push_back(wait);
}

TimeSpan BlockTracker::noteBarrier(const std::vector<EventIndex>& arrivals) {
    const Event& first = m_trace.events[arrivals.front()];
    const Site& firstSite = m_trace.siteOf(first);
    TimeSpan wait{first.time, first.time};
    // Barriers with a thread count may be met anywhere.
    bool isSettled = first.value2 != 0;
    for (const EventIndex index : arrivals) {
        const Event& arrival = m_trace.events[index];
        widen(wait, arrival.time);
        // The optimizer may copy one barrier into two branches, so places are compared and not instructions.
        const Site& site = m_trace.siteOf(arrival);
        if (isSettled || arrival.site == first.site ||
            (site.position == firstSite.position && site.callers == firstSite.callers))
            continue;
        m_divergences.add({arrivals.front()}, {index});
        isSettled = true;
    }
    return wait;
}

void BlockTracker::noteSummarizedDivergences(const Launch& launch) {
    if (!launch.summary)
        return;
    std::map<SiteId, std::uint64_t> omitted;
    for (const SiteUse& use : launch.summary->uses)
        omitted[use.site] += use.omittedDivergences;
    for (EventIndex index = launch.firstEvent; index + 1 < launch.firstEvent + launch.eventCount; ++index)
        if ((m_trace.events[index].flags & m_trace.events[index + 1].flags & kDiverges) != 0) {
            m_divergences.addCases({index}, {index + 1},
                                   1 + std::exchange(omitted[m_trace.events[index + 1].site], 0));
            ++index;
        }
}

void BlockTracker::endLaunch() {
    std::uint64_t lastTime = 0;
    for (const auto& [block, span] : m_current)
        lastTime = std::max(lastTime, span.time.end);
    for (auto& [block, span] : m_current) {
        span.time.end = span.finished ? span.time.end : lastTime;
        m_spans.push_back(std::move(span));
    }
    m_current.clear();
    m_last = nullptr;
}

std::vector<Finding> BlockTracker::takeFindings() {
    std::vector<Finding> findings = m_divergences.take();
    SourceStatements sources(m_trace);
    for (Finding& finding : findings) {
        const auto arrival = [&](std::size_t which) {
            const Event& event = m_trace.events[finding.example[which]];
            const std::vector<SourcePosition>& callers = m_trace.siteOf(event).callers;
            return linePhrase(m_trace, event) +
                   (callers.empty() ? "" : " (called from line " + std::to_string(callers.back().line) + ")");
        };
        finding.title = "Threads meet different barriers";
        finding.message = capitalized(threadPhrase(m_trace, finding.example[0])) +
                          " waits in the barrier at " + arrival(0) + " while " +
                          threadPhrase(m_trace, finding.example[1]) + " waits in the one at " + arrival(1) +
                          ", but CUDA requires all live threads of a block to meet at the same one.";
        finding.advice =
            "Move the barrier out of the branch or loop, to where every thread passes it equally often.";
        for (const EventIndex barrier : finding.example)
            proposeBarrierAfterBranch(finding.proposals, sources.nestingOf(m_trace.events[barrier]));
    }
    return findings;
}

} // namespace blockscope
