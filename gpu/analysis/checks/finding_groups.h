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
    /// `count` cases that are like this one.
    void addCases(AccessRef first, AccessRef second, std::uint64_t count);
    /// `count` cases that are like this access. The lowest cell makes the example: there the trouble starts.
    void addAccesses(EventIndex access, std::uint64_t count = 1);
    /// True if `access`, the one that was added last, races with so many lines that their pairs get merged.
    [[nodiscard]] bool racesWithManyLines(AccessRef access) const {
        return access == m_lastAccess && m_groupsOfLastAccess > kMostPairsKeptApart;
    }
    /// The groups in order of their first case, with no words in them yet apart from the sites' roles.
    [[nodiscard]] std::vector<Finding> take();
    /// As `take`, but more than 20 pairs of one buffer that are connected by their lines become one finding.
    /// Warnings join errors only if both of their lines are among the errors'.
    [[nodiscard]] std::vector<Finding> takeMerged();

private:
    static constexpr std::size_t kMostPairsKeptApart = 20;

    struct Group {
        /// Numbers for its two lines, which no other buffer's share.
        std::array<std::uint32_t, 2> ends{};
        AccessRef first;
        AccessRef second;
        Severity severity = Severity::Error;
        unsigned rank = 0;
        std::uint64_t count = 0;
        /// The part of `count` that no other group had counted.
        std::uint64_t ownCount = 0;
        AccessRef lastCounted;
        std::set<std::uint32_t> launches;
    };

    Group& groupOf(AccessRef first, AccessRef second, Severity severity, unsigned rank);
    [[nodiscard]] FindingSite siteOf(AccessRef access) const;
    [[nodiscard]] Finding findingOf(const Group& group) const;
    [[nodiscard]] Finding findingOf(std::span<const Group* const> groups) const;
    /// By group: a number that those to be merged share.
    [[nodiscard]] std::vector<std::size_t> findClusters() const;
    void clear();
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
    /// By buffer and line: the number for `Group::ends`.
    std::map<std::pair<BufferId, std::uint32_t>, std::uint32_t> m_ends;
    AccessRef m_lastAccess;
    std::size_t m_groupsOfLastAccess = 0;
    /// What `launchOf` gave last.
    std::uint32_t m_launch = 0;
};

} // namespace blockscope
