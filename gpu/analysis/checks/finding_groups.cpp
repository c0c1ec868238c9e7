#include "gpu/analysis/checks/finding_groups.h"

#include "gpu/analysis/wording/phrases.h"
#include "gpu/support/disjoint_sets.h"

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <utility>

namespace blockscope {

const StreamPlace& placeOf(const Trace& trace, AccessRef access) {
    if (access.isTransfer)
        return transferOf(trace, access.index).place;
    const std::optional<StreamPlace>& place = trace.launches[trace.launchIndexOf(access.index)].place;
    if (!place)
        throw std::out_of_range("a scenario has no streams");
    return *place;
}

FindingGroups::FindingGroups(const Trace& trace, FindingKind kind) : m_trace(trace), m_kind(kind) {
    for (const Site& site : trace.sites)
        m_lineOf.push_back(lineOf(site.position));
    std::map<std::pair<std::uint32_t, std::string_view>, BufferId> firsts;
    for (const Buffer& buffer : trace.buffers) {
        const auto id = static_cast<BufferId>(m_firstAlike.size());
        // Repeated names are numbered: "a", "a#2".
        const std::string_view name = std::string_view(buffer.name).substr(0, buffer.name.find('#'));
        m_firstAlike.push_back(
            buffer.allocatedAt.line == 0
                ? id
                : firsts.try_emplace({lineOf(buffer.allocatedAt), name}, id).first->second);
    }
}

std::uint32_t FindingGroups::lineOf(const SourcePosition& position) {
    return m_lines.try_emplace({position.file, position.line}, m_lines.size()).first->second;
}

std::uint32_t FindingGroups::lineOf(AccessRef access) {
    return access.isTransfer ? lineOf(transferOf(m_trace, access.index).position)
                             : m_lineOf[indexOf(m_trace.events[access.index].site)];
}

std::uint32_t FindingGroups::launchOf(EventIndex event) {
    const Launch& last = m_trace.launches[m_launch];
    if (event - last.firstEvent >= last.eventCount)
        m_launch = m_trace.launchIndexOf(event);
    return m_launch;
}

BufferId FindingGroups::bufferOf(AccessRef access) const {
    return access.isTransfer ? transferOf(m_trace, access.index).buffer : m_trace.events[access.index].buffer;
}

FindingGroups::Group& FindingGroups::groupOf(AccessRef first, AccessRef second, Severity severity,
                                             unsigned rank) {
    const AccessRef last = second == AccessRef{} ? first : second;
    const BufferId buffer = bufferOf(last);
    const std::uint32_t firstLine = lineOf(first);
    const std::uint32_t lastLine = lineOf(last);
    const BufferId alike = buffer == kNoBuffer ? kNoBuffer : m_firstAlike[indexOf(buffer)];
    const auto endOf = [&](std::uint32_t line) {
        return m_ends.try_emplace({alike, line}, m_ends.size()).first->second;
    };
    const auto [entry, isNew] = m_indexOf.try_emplace(
        {alike, std::min(firstLine, lastLine), std::max(firstLine, lastLine)}, m_groups.size());
    if (isNew)
        m_groups.push_back({.ends = {endOf(firstLine), endOf(lastLine)}});
    Group& group = m_groups[entry->second];
    if (isNew || std::pair(severity, rank) > std::pair(group.severity, group.rank))
        std::tie(group.first, group.second, group.severity, group.rank) =
            std::tie(first, second, severity, rank);
    for (const AccessRef access : {first, last})
        if (!access.isTransfer)
            group.launches.insert(group.launches.end(), launchOf(access.index));
    return group;
}

void FindingGroups::add(AccessRef first, AccessRef second, Severity severity, unsigned rank) {
    const AccessRef last = second == AccessRef{} ? first : second;
    Group& group = groupOf(first, second, severity, rank);
    if (std::exchange(m_lastAccess, last) != last)
        m_groupsOfLastAccess = 0;
    if (std::exchange(group.lastCounted, last) == last)
        return;
    ++group.count;
    group.ownCount += m_groupsOfLastAccess++ == 0 ? 1 : 0;
}

void FindingGroups::addCases(AccessRef first, AccessRef second, std::uint64_t count) {
    groupOf(first, second, Severity::Error, 0).count += count;
}

void FindingGroups::addAccesses(EventIndex access, std::uint64_t count) {
    const unsigned rank = ~static_cast<unsigned>(m_trace.events[access].offsetBytes);
    groupOf({access}, {}, Severity::Error, rank).count += count;
}

FindingSite FindingGroups::siteOf(AccessRef access) const {
    return access.isTransfer ? findingSiteOf(transferOf(m_trace, access.index))
                             : findingSiteOf(m_trace, access.index);
}

Finding FindingGroups::findingOf(const Group& group) const {
    Finding finding{.kind = m_kind, .severity = group.severity, .count = group.count};
    finding.launches.assign(group.launches.begin(), group.launches.end());
    for (const AccessRef access : {group.first, group.second}) {
        if (access == AccessRef{})
            continue;
        (access.isTransfer ? finding.exampleTransfers : finding.example).push_back(access.index);
        finding.sites.push_back(siteOf(access));
        if (bufferOf(access) != kNoBuffer)
            finding.buffer = bufferOf(access);
    }
    return finding;
}

Finding FindingGroups::findingOf(std::span<const Group* const> groups) const {
    Finding finding = findingOf(**std::ranges::max_element(
        groups, {}, [](const Group* group) { return std::pair(group->severity, group->rank); }));
    if (groups.size() == 1)
        return finding;
    std::uint64_t accesses = 0;
    std::set<std::uint32_t> launches;
    std::map<std::pair<std::string, std::uint32_t>, FindingSite> others;
    for (const Group* group : groups) {
        accesses += group->ownCount;
        finding.count = std::max({finding.count, group->count, accesses});
        launches.insert(group->launches.begin(), group->launches.end());
        for (const FindingSite& site : {siteOf(group->first), siteOf(group->second)})
            others.try_emplace({site.file, site.line}, site);
    }
    finding.launches.assign(launches.begin(), launches.end());
    for (const FindingSite& site : finding.sites)
        others.erase({site.file, site.line});
    for (auto& [line, site] : others)
        finding.sites.push_back(std::move(site));
    return finding;
}

std::vector<std::size_t> FindingGroups::findClusters() const {
    // At first each group has a number of its own. Those for merged groups lie above.
    std::vector<std::size_t> clusters(m_groups.size());
    std::iota(clusters.begin(), clusters.end(), 0);
    for (const Severity severity : {Severity::Error, Severity::Warning}) {
        DisjointSets lines(m_ends.size());
        std::vector<const Group*> edges;
        for (std::size_t i = 0; i < m_groups.size(); ++i)
            if (clusters[i] == i && m_groups[i].severity == severity)
                edges.push_back(&m_groups[i]);
        for (const Group* edge : edges)
            lines.unite(edge->ends[0], edge->ends[1]);
        std::vector<std::size_t> pairs(m_ends.size());
        for (const Group* edge : edges)
            ++pairs[lines.find(edge->ends[0])];
        for (std::size_t i = 0; i < m_groups.size(); ++i) {
            const Group& group = m_groups[i];
            const std::uint32_t root = lines.find(group.ends[0]);
            if (clusters[i] == i && group.severity <= severity && root == lines.find(group.ends[1]) &&
                pairs[root] > kMostPairsKeptApart)
                clusters[i] = m_groups.size() + indexOf(severity) * m_ends.size() + root;
        }
    }
    return clusters;
}

void FindingGroups::clear() {
    m_groups.clear();
    m_indexOf.clear();
    m_ends.clear();
    m_lastAccess = {};
}

std::vector<Finding> FindingGroups::take() {
    std::vector<Finding> findings;
    findings.reserve(m_groups.size());
    for (const Group& group : m_groups)
        findings.push_back(findingOf(group));
    clear();
    return findings;
}

std::vector<Finding> FindingGroups::takeMerged() {
    const std::vector<std::size_t> clusters = findClusters();
    std::map<std::size_t, std::vector<const Group*>> members;
    for (std::size_t i = 0; i < m_groups.size(); ++i)
        members[clusters[i]].push_back(&m_groups[i]);
    std::vector<Finding> findings;
    for (std::size_t i = 0; i < m_groups.size(); ++i)
        if (const std::vector<const Group*>& groups = members[clusters[i]]; groups.front() == &m_groups[i])
            findings.push_back(findingOf(groups));
    clear();
    return findings;
}

} // namespace blockscope
