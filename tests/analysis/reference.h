#pragma once

#include "tests/analysis/random_trace.h"

#include <bitset>
#include <set>

namespace blockscope::proof {

/// The findings of one kind on one buffer and pair of lines.
using GroupKey = std::tuple<FindingKind, BufferId, std::uint32_t, std::uint32_t>;
struct Group {
    Severity severity = Severity::Warning;
    std::uint64_t count = 0;

    bool operator==(const Group&) const = default;
};
using CellKey = std::pair<BufferCopy, std::size_t>;

/// The rules of docs/findings.md, applied the slow and obvious way: every edge of happens-before, its
/// transitive closure, and then every pair of accesses. It shares no code with the analysis.
class Reference {
public:
    explicit Reference(const RandomTrace& run);

    /// `a` is before `b` in the log.
    [[nodiscard]] bool happensBefore(EventIndex a, EventIndex b) const {
        return m_facts[a].launch < m_facts[b].launch || m_before[b][a];
    }
    /// Empty if the two do not race.
    [[nodiscard]] std::optional<Severity> raceOf(EventIndex a, EventIndex b) const;
    [[nodiscard]] std::map<GroupKey, Group> groups() const;
    [[nodiscard]] std::map<CellKey, Severity> racyCells() const;
    /// The writes to a cell that neither a later one nor the final buffer rules out as its last.
    [[nodiscard]] std::vector<EventIndex> possibleLastWrites(const CellKey& cell) const;

private:
    using EventSet = std::bitset<4096>;
    using Edges = std::vector<std::vector<EventIndex>>;
    struct Facts {
        Event event;
        const Site* site = nullptr;
        std::uint32_t launch = 0;
        BlockId block{};
        BufferCopy copy;
        /// A bit for each byte of the buffer that it touches; the buffers are small.
        std::uint64_t bytes = 0;
    };

    [[nodiscard]] std::uint64_t overlap(EventIndex a, EventIndex b) const;
    [[nodiscard]] Edges flowEdges(const std::vector<TrueBarrierPhase>& phases) const;
    [[nodiscard]] std::vector<EventIndex> writesSeenBy(EventIndex read) const;
    [[nodiscard]] Edges synchronizationEdges(const Edges& seen) const;
    void close(const Edges& flow, const Edges& synchronization, const Edges& seen);
    [[nodiscard]] bool readsGarbage(EventIndex read) const;

    const Trace& m_trace;
    std::vector<Facts> m_facts;
    /// By event: all that happens before it.
    std::vector<EventSet> m_before;
    /// The racing pairs.
    std::vector<std::tuple<EventIndex, EventIndex, Severity>> m_races;
};

} // namespace blockscope::proof
