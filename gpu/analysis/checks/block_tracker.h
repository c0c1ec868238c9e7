#pragma once

#include "gpu/analysis/analysis.h"
#include "gpu/analysis/checks/finding_groups.h"

namespace blockscope {

/// Follows each block's life and its barriers, and finds barriers that are met from different places.
class BlockTracker {
public:
    /// With `Depth::Findings` it keeps no spans.
    BlockTracker(const Trace& trace, Depth depth)
        : m_trace(trace), m_depth(depth), m_divergences(trace, FindingKind::BarrierDivergence) {}

    /// `openedBarrier` holds the arrivals at a barrier that this event shows to have opened, if any.
    void note(const Event& event, std::uint32_t launch, BlockId block, bool endsBlock,
              const std::vector<EventIndex>& openedBarrier);
    /// Takes the divergences that the shadow check found, if the launch has a summary.
    void noteSummarizedDivergences(const Launch& launch);
    /// Blocks that never finished last until the launch's last event.
    void endLaunch();

    [[nodiscard]] std::vector<BlockSpan> takeSpans() { return std::move(m_spans); }
    [[nodiscard]] std::vector<Finding> takeFindings();

private:
    /// Returns the time from the first arrival to the last.
    TimeSpan noteBarrier(const std::vector<EventIndex>& arrivals);

    const Trace& m_trace;
    Depth m_depth;
    FindingGroups m_divergences;
    std::vector<BlockSpan> m_spans;
    /// Of the current launch.
    std::map<BlockId, BlockSpan> m_current;
    BlockSpan* m_last = nullptr;
};

} // namespace blockscope
