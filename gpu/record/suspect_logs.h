#pragma once

#include "gpu/analysis/sparse_array.h"
#include "gpu/record/suspects.h"

namespace blockscope {

/// Makes the filters for replays of one launch, and fits their logs for the exact checker.
class SuspectLogs {
public:
    SuspectLogs(const Trace& trace, const Launch& launch, const Suspects& suspects)
        : m_trace(trace), m_launch(launch), m_suspects(suspects), m_allBlocks(0, launch.config.grid.count()) {
    }

    [[nodiscard]] const IndexSet& allBlocks() const { return m_allBlocks; }
    [[nodiscard]] bool isShared(BufferId buffer) const;
    /// Any block may touch a cell of global memory.
    [[nodiscard]] LogFilter withBlocks(LogFilter part) const;
    /// Empty if it cannot be cut in two.
    [[nodiscard]] std::vector<LogFilter> halvesOf(const LogFilter& part) const;
    /// A copy counts as written if any of its bytes is, so the writes next to it matter.
    [[nodiscard]] LogFilter widened(LogFilter filter) const;
    void watch(LogFilter& filter, const Event& access) const;

    /// A load of unwritten bytes next to those that are judged. It would count as written, and so dismiss the
    /// other loads of the same struct.
    [[nodiscard]] bool isUnjudgedRead(const Event& event, const LogFilter& part) const;
    /// Sets `kWithinLaunch` and `kMayReadUnwritten`.
    void markReads(std::span<Event> events, const LogFilter& part, bool hasEveryWrite);
    /// `readers` are the threads of the examples of uninitialized reads.
    void keepExamples(std::vector<Event>& events, const LogFilter& examples,
                      const std::set<ThreadId>& readers, bool ordersBlocks) const;

private:
    [[nodiscard]] bool computesWithUnwritten(const Event& read, const Site& site);
    [[nodiscard]] bool mayReadUnwritten(const Event& event, const LogFilter& part, bool hasEveryWrite);

    const Trace& m_trace;
    const Launch& m_launch;
    const Suspects& m_suspects;
    IndexSet m_allBlocks;
    /// A bit for each suspect byte that the log has written so far.
    std::map<BufferId, SparseArray<std::uint64_t>> m_writtenInLog;
};

} // namespace blockscope
