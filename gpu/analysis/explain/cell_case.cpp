#include "gpu/analysis/explain/cell_case.h"

#include "gpu/analysis/cell_bytes.h"
#include "gpu/analysis/checks/example_ranker.h"
#include "gpu/analysis/checks/finding_groups.h"
#include "gpu/analysis/checks/intended_races.h"
#include "gpu/analysis/explain/cell_races.h"
#include "gpu/analysis/footprint.h"
#include "gpu/analysis/wording/race_wording.h"
#include "gpu/analysis/wording/uninitialized_wording.h"
#include "gpu/support/error.h"

#include <algorithm>
#include <set>
#include <utility>

namespace blockscope {
namespace {

// The search back from a value stops at these.
constexpr std::size_t kMostAncestors = 8192;
constexpr std::size_t kMostSuspectsPerCell = 32;
constexpr std::size_t kMostLaunchesReplayed = 8;

/// How likely it is that a race changed the value, the least first.
enum class Harm : std::uint8_t { Possible, Seen, Overwritten, OutOfStep, Displaced, LostUpdate };

/// An access that had a part in the value.
struct Ancestor {
    CellEvent access;
    bool isRead = false;
    /// The one that it passed the value to.
    std::optional<std::size_t> heir;
    std::size_t depth = 0;
    /// The code proves each step from here to the value.
    bool isProved = true;
    SeenWrite seen;
};

class CaseSearch {
public:
    CaseSearch(const Trace& trace, const Analysis& analysis, const Provenance& provenance,
               const CellQuestion& question, std::stop_token stop)
        : m_trace(trace), m_analysis(analysis), m_provenance(provenance), m_question(question),
          m_stop(std::move(stop)) {}

    std::optional<CellCase> run() {
        if (m_analysis.findings.empty())
            return std::nullopt;
        if (isOfSummarizedLaunch())
            return exampleHere();
        findAncestors();
        const bool staysHere =
            !m_question.isWrong && !m_question.isRead && hasRace(m_question.copy, m_question.cell);
        std::optional<CellCase> found = staysHere ? std::nullopt : garbageInValue();
        found = found ? found : raceInValue(staysHere);
        found = found || staysHere ? found : streamRaceInValue();
        found = found ? found : raceHere();
        return found ? found : garbageHere();
    }

private:
    [[nodiscard]] BufferCopy copyAt(EventIndex access) const {
        const Event& event = m_trace.events[access];
        const std::uint32_t launch = m_trace.launchIndexOf(access);
        return copyOf(m_trace, event, launch, m_trace.launches[launch].blockOf(event.thread));
    }

    [[nodiscard]] bool hasRace(const BufferCopy& copy, std::size_t cell) const {
        const auto map = m_analysis.cells.find(copy);
        return map != m_analysis.cells.end() && cell < map->second.cells.size() &&
               map->second.cells[cell].race;
    }

    [[nodiscard]] bool isOfSummarizedLaunch() const {
        const EventIndex last = m_question.history.empty() ? m_question.access : m_question.history.back();
        return last != kNoEvent && m_trace.launches[m_trace.launchIndexOf(last)].summary;
    }

    /// A log with fetched detail in it proves no new case, so only a finding's own example will do.
    [[nodiscard]] std::optional<CellCase> exampleHere() const {
        std::optional<CellCase> found;
        for (std::size_t index = 0; index < m_analysis.findings.size(); ++index) {
            const Finding& finding = m_analysis.findings[index];
            if (isExampleOn(m_trace, finding, m_question.copy, m_question.cell) &&
                (!found || index == m_question.favorite))
                found = CellCase{m_question.copy, m_question.cell, finding, finding.message, index};
        }
        return found;
    }

    /// Breadth first, along the reads that went into each write and the write that each read saw.
    void findAncestors() {
        if (m_question.access == kNoEvent)
            return;
        m_ancestors.push_back({{m_question.access, m_question.cell}, m_question.isRead});
        std::set<std::tuple<EventIndex, std::size_t, bool>> known;
        for (std::size_t at = 0; at < m_ancestors.size(); ++at) {
            if (m_stop.stop_requested())
                throw Cancelled();
            const Ancestor own = m_ancestors[at];
            const auto add = [&](CellEvent access, bool isProved) {
                if (m_ancestors.size() < kMostAncestors &&
                    known.emplace(access.event, access.cell, !own.isRead).second)
                    m_ancestors.push_back({access, !own.isRead, at, own.depth + 1, own.isProved && isProved});
            };
            if (own.isRead) {
                const SeenWrite seen = m_ancestors[at].seen = m_provenance.writeSeenBy(own.access);
                if (seen.kind == SeenWrite::Kind::Write)
                    add({seen.write, own.access.cell}, true);
            } else if (m_ancestors.size() < kMostAncestors) {
                const ValueSource source = m_provenance.sourceOf(own.access);
                for (const CellEvent read : source.reads)
                    add(read, source.how == Derivation::Copied || source.how == Derivation::Computed);
            }
        }
    }

    [[nodiscard]] std::optional<std::size_t> groupOf(const Finding& own) const {
        const auto linesOf = [](const Finding& finding) {
            std::set<std::pair<std::string, std::uint32_t>> lines;
            for (const FindingSite& site : finding.sites)
                if (site.role != "launch")
                    lines.emplace(site.file, site.line);
            return lines;
        };
        // What a loop allocates again and again is one buffer to a finding: "a", "a#2".
        const auto nameOf = [this](const Finding& finding) {
            const std::string name = finding.buffer ? m_trace.buffer(*finding.buffer).name : "";
            return name.substr(0, name.find('#'));
        };
        std::optional<std::size_t> group;
        for (std::size_t index = 0; index < m_analysis.findings.size(); ++index) {
            const Finding& other = m_analysis.findings[index];
            if (other.kind == own.kind && nameOf(other) == nameOf(own) &&
                (other.isMerged() ? std::ranges::includes(linesOf(other), linesOf(own))
                                  : linesOf(other) == linesOf(own)) &&
                (!group || other.buffer == own.buffer))
                group = index;
        }
        return group;
    }

    /// Words `finding` if it has no words yet.
    [[nodiscard]] CellCase caseOf(const BufferCopy& copy, std::size_t cell, Finding finding,
                                  std::optional<std::size_t> ancestor) const {
        std::string brief = finding.message;
        if (finding.message.empty()) {
            describeRaceBriefly(m_trace, finding);
            brief = finding.message;
            describeRace(m_trace, finding);
            markIntendedRaces(m_trace, {&finding, 1});
        }
        CellCase found{copy, cell, std::move(finding), std::move(brief)};
        found.group = groupOf(found.finding);
        found.isFlowProved = !ancestor || m_ancestors[*ancestor].isProved;
        for (; ancestor; ancestor = m_ancestors[*ancestor].heir)
            found.flow.push_back(m_ancestors[*ancestor].access);
        std::ranges::reverse(found.flow);
        return found;
    }

    [[nodiscard]] std::optional<CellCase> garbageAt(CellEvent read,
                                                    std::optional<std::size_t> ancestor) const {
        // A write that races with the read makes it a race instead.
        if (hasRace(copyAt(read.event), read.cell))
            return std::nullopt;
        FindingGroups groups(m_trace, FindingKind::UninitializedRead);
        groups.addAccesses(read.event);
        std::vector<Finding> findings = groups.take();
        if (!groupOf(findings.front()))
            return std::nullopt;
        describeUninitializedReads(m_trace, {}, findings);
        return caseOf(copyAt(read.event), read.cell, std::move(findings.front()), ancestor);
    }

    [[nodiscard]] bool hasGarbage() const {
        return std::ranges::count(m_analysis.findings, FindingKind::UninitializedRead, &Finding::kind) > 0;
    }

    [[nodiscard]] std::optional<CellCase> garbageInValue() const {
        for (std::size_t at = 0; at < m_ancestors.size() && hasGarbage(); ++at)
            if (m_ancestors[at].seen.kind == SeenWrite::Kind::Nothing)
                if (std::optional<CellCase> found = garbageAt(m_ancestors[at].access, at))
                    return found;
        return std::nullopt;
    }

    [[nodiscard]] std::optional<CellCase> garbageHere() const {
        if (m_question.history.empty() || !hasGarbage())
            return std::nullopt;
        const CellEvent first{m_question.history.front(), m_question.cell};
        return m_provenance.writeSeenBy(first).kind == SeenWrite::Kind::Nothing
                   ? garbageAt(first, std::nullopt)
                   : std::nullopt;
    }

    /// The ancestors on cells that have a race, by launch.
    [[nodiscard]] std::map<std::uint32_t, std::vector<std::size_t>> suspects(bool staysHere) const {
        std::map<std::uint32_t, std::vector<std::size_t>> byLaunch;
        std::map<std::pair<BufferCopy, std::size_t>, std::size_t> taken;
        for (std::size_t at = 0; at < m_ancestors.size(); ++at) {
            const CellEvent access = m_ancestors[at].access;
            const std::pair place(copyAt(access.event), access.cell);
            const std::uint32_t launch = m_trace.launchIndexOf(access.event);
            if (hasRace(place.first, place.second) &&
                (!staysHere || place == std::pair(m_question.copy, m_question.cell)) &&
                (byLaunch.size() < kMostLaunchesReplayed || byLaunch.contains(launch)) &&
                taken[place]++ < kMostSuspectsPerCell)
                byLaunch[launch].push_back(at);
        }
        return byLaunch;
    }

    /// The write by which a read's thread put the value back into the same cell, as `x += y` does.
    [[nodiscard]] EventIndex writeBackOf(const Ancestor& read) const {
        if (!read.heir)
            return kNoEvent;
        const CellEvent write = m_ancestors[*read.heir].access;
        return write.cell == read.access.cell && copyAt(write.event) == copyAt(read.access.event)
                   ? write.event
                   : kNoEvent;
    }

    [[nodiscard]] Harm harmOf(const Ancestor& own, const RacingWrite& concurrent,
                              ExampleRanker& ranker) const {
        const EventIndex access = own.access.event;
        if (!own.isRead)
            return !own.heir && m_trace.events[access].written() != m_trace.events[concurrent.write].written()
                       ? Harm::Overwritten
                       : Harm::Possible;
        const EventIndex writeBack = writeBackOf(own);
        if (own.seen.kind == SeenWrite::Kind::Write && own.seen.write == concurrent.write) {
            if (concurrent.followsOwnWrite && writeBack == kNoEvent)
                return Harm::Displaced;
            return ranker.isAhead(concurrent.write, access) ? Harm::OutOfStep : Harm::Seen;
        }
        if (m_trace.run.backend == Backend::Simulator && (concurrent.write < access || writeBack != kNoEvent))
            return access < concurrent.write && concurrent.write < writeBack ? Harm::LostUpdate
                                                                             : Harm::Possible;
        return ranker.isAhead(access, concurrent.write) ? Harm::OutOfStep : Harm::Possible;
    }

    /// Higher is better: harm, few steps from the value, threads far apart, accesses close together.
    using Rank = std::tuple<Severity, Harm, std::int64_t, unsigned, std::int64_t>;

    [[nodiscard]] Rank rankOf(const Ancestor& own, const RacingWrite& concurrent,
                              ExampleRanker& ranker) const {
        const EventIndex access = own.access.event;
        const Harm harm = harmOf(own, concurrent, ranker);
        // Of the updates that were lost, the last is the one that was overwritten.
        const std::int64_t gap = harm == Harm::LostUpdate ? -std::int64_t{concurrent.write}
                                                          : std::abs(std::int64_t{access} - concurrent.write);
        return {concurrent.severity, harm, -static_cast<std::int64_t>(own.depth),
                ranker.distanceOf(access, concurrent.write), -gap};
    }

    [[nodiscard]] std::optional<CellCase> raceInValue(bool staysHere) const {
        std::optional<Rank> best;
        RacingWrite winner;
        for (const auto& entry : suspects(staysHere)) {
            const std::vector<std::size_t>& ancestors = entry.second;
            std::vector<CellEvent> accesses;
            accesses.reserve(ancestors.size());
            for (const std::size_t at : ancestors)
                accesses.push_back(m_ancestors[at].access);
            ExampleRanker ranker(m_trace, m_trace.launches[entry.first]);
            forEachRacingWrite(m_trace, accesses, m_stop, [&](const RacingWrite& concurrent) {
                if (const Rank rank = rankOf(m_ancestors[ancestors[concurrent.access]], concurrent, ranker);
                    !best || rank > *best) {
                    best = rank;
                    winner = {ancestors[concurrent.access], concurrent.write, concurrent.severity};
                }
            });
        }
        if (!best)
            return std::nullopt;
        const CellEvent access = m_ancestors[winner.access].access;
        FindingGroups groups(m_trace, FindingKind::Race);
        groups.add({std::min(access.event, winner.write)}, {std::max(access.event, winner.write)},
                   winner.severity);
        return caseOf(copyAt(access.event), access.cell, groups.take().front(), winner.access);
    }

    /// A race with another launch or with the host, of the launch that carried the value.
    [[nodiscard]] std::optional<CellCase> streamRaceInValue() const {
        std::set<std::pair<BufferId, std::size_t>> tried;
        for (std::size_t at = 0; at < m_ancestors.size() && tried.size() < kMostLaunchesReplayed; ++at) {
            const CellEvent access = m_ancestors[at].access;
            const BufferCopy copy = copyAt(access.event);
            if (!hasRace(copy, access.cell) || !tried.emplace(copy.buffer, access.cell).second)
                continue;
            for (Finding& race : racesBetweenOperations(m_trace, copy.buffer, access.cell, m_stop))
                if (std::ranges::any_of(race.example, [&](EventIndex event) {
                        return m_trace.launchIndexOf(event) == m_trace.launchIndexOf(access.event);
                    }))
                    return caseOf(copy, access.cell, std::move(race), at);
        }
        return std::nullopt;
    }

    [[nodiscard]] std::optional<CellCase> raceHere() const {
        if (!hasRace(m_question.copy, m_question.cell))
            return std::nullopt;
        std::vector<Finding> races;
        std::uint32_t searched = ~0U;
        for (auto access = m_question.history.rbegin(); access != m_question.history.rend() && races.empty();
             ++access)
            if (const std::uint32_t launch = m_trace.launchIndexOf(*access);
                std::exchange(searched, launch) != launch)
                races = racesInLaunch(m_trace, launch, m_question.copy, m_question.cell, m_stop);
        if (races.empty())
            races = racesBetweenOperations(m_trace, m_question.copy.buffer, m_question.cell, m_stop);
        if (races.empty())
            return std::nullopt;
        // Findings are listed with the most telling first.
        const auto best = std::ranges::min_element(races, {}, [this](const Finding& race) {
            const std::optional<std::size_t> group = groupOf(race);
            return std::pair(group != m_question.favorite, group.value_or(m_analysis.findings.size()));
        });
        return caseOf(m_question.copy, m_question.cell, std::move(*best), std::nullopt);
    }

    const Trace& m_trace;
    const Analysis& m_analysis;
    const Provenance& m_provenance;
    const CellQuestion& m_question;
    std::stop_token m_stop;
    /// The nearest first.
    std::vector<Ancestor> m_ancestors;
};

} // namespace

bool isExampleOn(const Trace& trace, const Finding& finding, const BufferCopy& copy, std::size_t cell) {
    const ByteRange bytes = bytesOfCell(trace.buffer(copy.buffer), cell);
    const auto touchesCell = [&](EventIndex index) {
        const Event& event = trace.events[index];
        const std::uint32_t launch = trace.launchIndexOf(index);
        return event.touchesMemory() &&
               copyOf(trace, event, launch, trace.launches[launch].blockOf(event.thread)) == copy &&
               usedBytesIn(event, trace.siteOf(event), bytes) != 0;
    };
    return (finding.kind == FindingKind::Race || finding.kind == FindingKind::UninitializedRead) &&
           !finding.example.empty() && std::ranges::all_of(finding.example, touchesCell);
}

std::optional<CellCase> findCellCase(const Trace& trace, const Analysis& analysis,
                                     const Provenance& provenance, const CellQuestion& question,
                                     const std::stop_token& stop) {
    return CaseSearch(trace, analysis, provenance, question, stop).run();
}

} // namespace blockscope
