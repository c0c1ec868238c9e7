#pragma once

#include "gpu/analysis/finding.h"

#include <map>
#include <set>

namespace blockscope {

/// One side of a case: an event, or a transfer.
struct AccessRef {
    /// Into `Trace::events` or `ProgramRun::transfers`.
    std::uint32_t index = kNoEvent;
    bool isTransfer = false;

    bool operator==(const AccessRef&) const = default;
};

/// Where its launch or transfer stands. Only a program's have a place.
[[nodiscard]] const StreamPlace& placeOf(const Trace& trace, AccessRef access);

/// Counts cases by buffer and source lines, and keeps one example of each group: the first of the worst
/// and, among those, of the highest rank. What a loop allocates again and again counts as one buffer.
class FindingGroups {
public:
    FindingGroups(const Trace& trace, FindingKind kind);

    /// A case of one access, or of two in the order issued. Successive cases with the same last access count
    /// once.
    void add(AccessRef first, AccessRef second = {}, Severity severity = Severity::Error, unsigned rank = 0);
    /// `count` cases that are like this access. The lowest cell makes the example: there the trouble starts.
    void addAccesses(EventIndex access, std::uint64_t count = 1);
    /// The groups in order of their first case, with no words in them yet apart from the sites' roles.
    [[nodiscard]] std::vector<Finding> take();

private:
    struct Group {
        AccessRef first;
        AccessRef second;
        Severity severity = Severity::Error;
        unsigned rank = 0;
        std::uint64_t count = 0;
        AccessRef lastCounted;
        std::set<std::uint32_t> launches;
    };

    Group& groupOf(AccessRef first, AccessRef second, Severity severity, unsigned rank);
    std::uint32_t launchOf(EventIndex event);
    [[nodiscard]] BufferId bufferOf(AccessRef access) const;
    std::uint32_t lineOf(const SourcePosition& position);
    std::uint32_t lineOf(AccessRef access);

    const Trace& m_trace;
    FindingKind m_kind;
    std::map<std::pair<std::string_view, std::uint32_t>, std::uint32_t> m_lines;
    /// By site: a number that sites on one source line share.
    std::vector<std::uint32_t> m_lineOf;
    /// By buffer: the first that has its name and was allocated at the same place.
    std::vector<BufferId> m_firstAlike;
    std::map<std::tuple<BufferId, std::uint32_t, std::uint32_t>, std::size_t> m_indexOf;
    std::vector<Group> m_groups;
    /// What `launchOf` gave last.
    std::uint32_t m_launch = 0;
};

} // namespace blockscope
