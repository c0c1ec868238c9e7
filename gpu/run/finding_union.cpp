#include "gpu/run/finding_union.h"

#include <algorithm>
#include <set>

namespace blockscope {
namespace {

using SourceLines = std::set<std::pair<std::string, std::uint32_t>>;

SourceLines linesOf(const Finding& finding) {
    SourceLines lines;
    for (const FindingSite& site : finding.sites)
        lines.emplace(site.file, site.line);
    return lines;
}

/// The findings of several runs, each once.
class FindingUnion {
public:
    /// Add the largest merged races first: one absorbs whatever other runs show of its lines.
    void add(const ReportedFinding& found, std::size_t run, std::size_t position) {
        // Another schedule may show a race's two lines in the other order.
        const SourceLines lines = linesOf(found.finding);
        std::size_t index = m_kept.size();
        if (const auto merged = mergedRaceFor(found, lines))
            index = *merged;
        else
            index = m_indexOf.try_emplace({found.finding.kind, found.buffer, lines}, index).first->second;
        if (index == m_kept.size()) {
            m_kept.push_back({found, lines, {run, position}});
            if (found.finding.isMerged())
                m_mergedRaces.push_back(index);
        }
        Kept& kept = m_kept[index];
        if (found.finding.severity > kept.found.finding.severity)
            kept.found.finding = found.finding;
        kept.firstSeen = std::min(kept.firstSeen, {run, position});
        std::vector<std::size_t>& runs = kept.found.runs;
        if (const auto next = std::ranges::lower_bound(runs, run); next == runs.end() || *next != run)
            runs.insert(next, run);
    }

    /// In the order in which the runs first showed them.
    [[nodiscard]] std::vector<ReportedFinding> take() {
        std::ranges::sort(m_kept, {}, &Kept::firstSeen);
        std::vector<ReportedFinding> findings;
        findings.reserve(m_kept.size());
        for (Kept& kept : m_kept)
            findings.push_back(std::move(kept.found));
        return findings;
    }

private:
    struct Kept {
        ReportedFinding found;
        SourceLines lines;
        std::pair<std::size_t, std::size_t> firstSeen;
    };

    [[nodiscard]] std::optional<std::size_t> mergedRaceFor(const ReportedFinding& found,
                                                           const SourceLines& lines) const {
        for (const std::size_t index : m_mergedRaces) {
            const Kept& race = m_kept[index];
            if (found.finding.kind == FindingKind::Race && found.buffer == race.found.buffer &&
                found.finding.severity <= race.found.finding.severity &&
                std::ranges::all_of(lines, [&](const auto& line) { return race.lines.contains(line); }))
                return index;
        }
        return std::nullopt;
    }

    std::vector<Kept> m_kept;
    std::map<std::tuple<FindingKind, std::string, SourceLines>, std::size_t> m_indexOf;
    std::vector<std::size_t> m_mergedRaces;
};

} // namespace

std::vector<ReportedFinding> findingsOfAll(const std::vector<Outcome>& runs) {
    std::vector<std::pair<std::size_t, std::size_t>> places;
    for (std::size_t run = 0; run < runs.size(); ++run)
        for (std::size_t position = 0; position < runs[run].findings.size(); ++position)
            places.emplace_back(run, position);
    std::ranges::stable_sort(places, std::greater(), [&](const auto& place) {
        const Finding& finding = runs[place.first].findings[place.second].finding;
        return finding.isMerged() ? finding.sites.size() : 0;
    });
    FindingUnion all;
    for (const auto& [run, position] : places)
        all.add(runs[run].findings[position], run, position);
    return all.take();
}

} // namespace blockscope
