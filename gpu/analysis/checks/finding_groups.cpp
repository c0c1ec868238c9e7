#include "gpu/analysis/checks/finding_groups.h"

#include "gpu/analysis/wording/phrases.h"

#include <algorithm>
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
    const auto [entry, isNew] =
        m_indexOf.try_emplace({buffer == kNoBuffer ? kNoBuffer : m_firstAlike[indexOf(buffer)],
                               std::min(firstLine, lastLine), std::max(firstLine, lastLine)},
                              m_groups.size());
    if (isNew)
        m_groups.emplace_back();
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
    group.count += std::exchange(group.lastCounted, last) == last ? 0 : 1;
}

void FindingGroups::addAccesses(EventIndex access, std::uint64_t count) {
    const unsigned rank = ~static_cast<unsigned>(m_trace.events[access].offsetBytes);
    groupOf({access}, {}, Severity::Error, rank).count += count;
}

std::vector<Finding> FindingGroups::take() {
    std::vector<Finding> findings;
    for (const Group& group : m_groups) {
        Finding finding{.kind = m_kind, .severity = group.severity, .count = group.count};
        finding.launches.assign(group.launches.begin(), group.launches.end());
        for (const AccessRef access : {group.first, group.second}) {
            if (access == AccessRef{})
                continue;
            (access.isTransfer ? finding.exampleTransfers : finding.example).push_back(access.index);
            finding.sites.push_back(access.isTransfer ? findingSiteOf(transferOf(m_trace, access.index))
                                                      : findingSiteOf(m_trace, access.index));
            if (bufferOf(access) != kNoBuffer)
                finding.buffer = bufferOf(access);
        }
        findings.push_back(std::move(finding));
    }
    m_groups.clear();
    m_indexOf.clear();
    return findings;
}

} // namespace blockscope
