#include "gpu/analysis/finding_groups.h"

#include "gpu/analysis/phrases.h"

#include <algorithm>
#include <utility>

namespace blockscope {

FindingGroups::FindingGroups(const Trace& trace, FindingKind kind) : m_trace(trace), m_kind(kind) {
    std::map<std::pair<std::string_view, std::uint32_t>, std::uint16_t> lines;
    for (const Site& site : trace.sites)
        m_lineOf.push_back(lines
                               .try_emplace({site.position.file, site.position.line},
                                            static_cast<std::uint16_t>(lines.size()))
                               .first->second);
}

void FindingGroups::add(EventIndex first, EventIndex second, Severity severity, unsigned rank) {
    const EventIndex last = second == kNoEvent ? first : second;
    const Event& event = m_trace.events[last];
    const auto [low, high] =
        std::minmax(m_lineOf[indexOf(m_trace.events[first].site)], m_lineOf[indexOf(event.site)]);
    const std::uint64_t key = std::uint64_t{indexOf(event.buffer)} << 32 | std::uint64_t{low} << 16 | high;
    const auto [entry, isNew] = m_indexOf.try_emplace(key, m_groups.size());
    if (isNew)
        m_groups.push_back(
            {{.kind = m_kind,
              .buffer = event.buffer == kNoBuffer ? std::nullopt : std::optional(event.buffer)}});
    Group& group = m_groups[entry->second];
    group.finding.count += std::exchange(group.lastCounted, last) == last ? 0 : 1;
    if (isNew || std::pair(severity, rank) > std::pair(group.finding.severity, group.rank)) {
        group.rank = rank;
        group.finding.severity = severity;
        group.finding.example = second == kNoEvent ? std::vector{first} : std::vector{first, second};
    }
}

std::vector<Finding> FindingGroups::take() {
    std::vector<Finding> findings;
    for (Group& group : m_groups) {
        for (const EventIndex index : group.finding.example)
            group.finding.sites.push_back(findingSiteOf(m_trace, index));
        findings.push_back(std::move(group.finding));
    }
    m_groups.clear();
    m_indexOf.clear();
    return findings;
}

} // namespace blockscope
