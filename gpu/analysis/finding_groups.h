#pragma once

#include "gpu/analysis/finding.h"

#include <map>

namespace blockscope {

/// Counts cases by buffer and source lines, and keeps one example of each group: the first of the worst
/// and, among those, of the highest rank.
class FindingGroups {
public:
    FindingGroups(const Trace& trace, FindingKind kind);

    /// A case of one event, or of two in log order. Several cases with the same last event count once.
    void add(EventIndex first, EventIndex second = kNoEvent, Severity severity = Severity::Error,
             unsigned rank = 0);
    /// The groups in order of their first case, with no words in them yet apart from the sites' roles.
    [[nodiscard]] std::vector<Finding> take();

private:
    struct Group {
        Finding finding;
        EventIndex lastCounted = kNoEvent;
        unsigned rank = 0;
    };

    const Trace& m_trace;
    FindingKind m_kind;
    /// By site: a number that sites on one source line share.
    std::vector<std::uint16_t> m_lineOf;
    std::map<std::uint64_t, std::size_t> m_indexOf;
    std::vector<Group> m_groups;
};

} // namespace blockscope
