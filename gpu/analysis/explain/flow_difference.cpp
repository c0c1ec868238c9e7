#include "gpu/analysis/explain/flow_difference.h"

#include "gpu/analysis/explain/difference_narrator.h"
#include "gpu/support/wording.h"

#include <algorithm>

namespace blockscope {
namespace {

/// The cells that `uses` is proved to have and `other` is proved to lack.
std::map<BufferId, CellList> cellsOnlyIn(const CellUses& uses, const Lineage& other) {
    std::map<BufferId, CellList> cells;
    for (const auto& [place, use] : uses)
        if (use.isCertain && !other.isPartial && !other.sources.contains(place))
            cells[place.buffer].push_back(place.cell);
    return cells;
}

/// The cells of shared memory through which `cells` of `lineage` went; empty unless all went through one
/// buffer.
std::pair<BufferId, CellList> tileCellsOf(const CellList& cells, const auto& stagingOf) {
    std::set<BufferCell> places;
    for (const std::size_t cell : cells) {
        const std::optional<Staging> staging = stagingOf(cell);
        if (!staging || (!places.empty() && places.begin()->buffer != staging->place.buffer))
            return {};
        places.insert(staging->place);
    }
    std::pair<BufferId, CellList> tile;
    for (const BufferCell& place : places) {
        tile.first = place.buffer;
        tile.second.push_back(place.cell);
    }
    return tile;
}

} // namespace

DifferenceNarrator::DifferenceNarrator(const LineagePair& pair)
    : m_pair(pair), m_trace(pair.trace), m_lines(pair.trace), m_own(cellsByBuffer(pair.own.sources)),
      m_reference(cellsByBuffer(pair.reference.sources)),
      m_extra(cellsOnlyIn(pair.own.sources, pair.reference)),
      m_missing(cellsOnlyIn(pair.reference.sources, pair.own)) {
    if (!m_missing.empty())
        m_staged = stagedCellsOf(pair.own.writer.value());
}

std::string DifferenceNarrator::timesPhrase(double count) {
    return count == 1   ? "once"
           : count == 2 ? "twice"
                        : counted(static_cast<std::int64_t>(std::min(count, 1e18)), "time");
}

std::optional<Diagnosis> DifferenceNarrator::tell() {
    constexpr std::size_t kMostBuffersTold = 2;
    std::vector<BufferId> replaced;
    for (const auto& [buffer, cells] : m_extra)
        if (m_missing.contains(buffer))
            replaced.push_back(buffer);
    if (!replaced.empty())
        m_told.clues.cells = Clues::Cells::Others;
    for (const BufferId buffer : std::span(replaced).first(std::min(replaced.size(), kMostBuffersTold)))
        tellOfOtherCells(buffer);
    if (replaced.empty() && !m_extra.empty())
        tellOfExtraCells();
    if (replaced.empty() && !m_missing.empty())
        tellOfMissingCells();
    if (m_told.text.empty())
        tellOfProducts();
    if (m_told.text.empty())
        tellOfCounts();
    passOverMovedLoad();
    return m_told.text.empty() ? std::nullopt : std::optional(m_told);
}

std::pair<BufferId, CellList> DifferenceNarrator::stagedTileOf(BufferId buffer, const CellList& cells) const {
    return tileCellsOf(cells, [&](std::size_t cell) {
        const auto found = m_staged.find({buffer, cell});
        return found == m_staged.end() ? std::nullopt : std::optional(found->second);
    });
}

void DifferenceNarrator::pointToCallOfCommonCode(const Site& site, BufferId buffer) {
    const auto theirs = m_pair.reference.sources.lower_bound({buffer});
    if (!site.callers.empty() && theirs != m_pair.reference.sources.end() &&
        m_pair.referenceTrace.sites[indexOf(theirs->second.loadedAt)].position == site.position)
        m_told.pointTo(site.callers.front(), "call");
}

void DifferenceNarrator::pointToLoad(const CellUse& use, BufferId buffer) {
    const Site& site = siteAt(use.loadedAt);
    pointToCallOfCommonCode(site, buffer);
    m_told.pointTo(site.position, "read");
    if (use.staging)
        m_told.pointTo(siteAt(use.staging->storedAt).position, "write");
    else if (!site.callers.empty())
        m_told.pointTo(site.callers.front(), "call");
}

void DifferenceNarrator::passOverMovedLoad() {
    if (m_told.sites.empty() || m_told.sites.front().role != "read" ||
        m_lines.hasSubscript({m_told.sites.front().file, m_told.sites.front().line}))
        return;
    for (const auto& [buffer, cells] : m_own)
        if (const SourcePosition& other = siteAt(useOf(buffer, cells.front()).loadedAt).position;
            m_lines.hasSubscript(other)) {
            Diagnosis moved{m_told.text, {}, m_told.product, m_told.clues};
            moved.pointTo(other, "read");
            for (const FindingSite& site : m_told.sites)
                moved.pointTo({site.file, site.line}, site.role);
            m_told = std::move(moved);
            return;
        }
}

void DifferenceNarrator::tellOfOtherCells(BufferId id) {
    const Buffer& buffer = m_trace.buffer(id);
    const CellList& own = m_own.at(id);
    const CellList& wanted = m_reference.at(id);
    const CellUse& use = useOf(id, m_extra.at(id).front());
    const auto [tile, used] = tileCellsOf(own, [&](std::size_t cell) { return useOf(id, cell).staging; });
    const CellList theirs = tileCellsOf(wanted, [&](std::size_t cell) {
                                return m_pair.reference.sources.at({id, cell}).staging;
                            }).second;
    const auto [holder, holding] = stagedTileOf(id, wanted);
    const bool wasInTile = use.staging && !used.empty() && !holding.empty() && holder == tile;
    const std::string relation = relationSentence(buffer, own, wanted);
    // Where most cells agree, the others say more than the whole sets.
    const bool tellsRest = relation.empty() && 2 * m_extra.at(id).size() < own.size();
    const std::string instead = cellsPhrase(buffer, tellsRest ? m_extra.at(id) : own);
    const std::string right = cellsPhrase(buffer, tellsRest ? m_missing.at(id) : wanted);
    if (wasInTile && used != theirs) {
        m_told.pointTo(siteAt(use.staging->readAt).position, "read");
        const std::string usedLine = lineOfCellsPhrase(m_trace.buffer(tile), used);
        const std::string rightLine = lineOfCellsPhrase(m_trace.buffer(tile), holding);
        if (!usedLine.empty() && !rightLine.empty() && usedLine != rightLine) {
            say("It used " + usedLine + " of the tile '" + m_trace.buffer(tile).name + "' where " +
                (theirs == holding ? "the reference used " : "the reference's cells lay in ") + rightLine +
                ". So it got " + instead + " in place of " + right + ".");
            return pointToLoad(use, id);
        }
    }
    m_told.clues.index =
        indexClueOf(buffer, tellsRest ? m_extra.at(id) : own, tellsRest ? m_missing.at(id) : wanted);
    m_told.clues.array = buffer.name;
    say("It used " + instead + " where the reference used " + right + "." + relation);
    if (use.staging && !used.empty() && used == theirs) {
        say("Both took them from the same places in the tile, so '" + m_trace.buffer(tile).name +
            "' was filled differently.");
        if (wasInTile)
            m_told.pointTo(siteAt(use.staging->storedAt).position, "write");
    } else if (wasInTile) {
        say("Its block had put the reference's cells into '" + m_trace.buffer(tile).name + "'.");
    }
    pointToLoad(use, id);
    if (use.staging)
        m_told.pointTo(siteAt(use.staging->readAt).position, "read");
}

std::optional<Diagnosis> describeDifference(const LineagePair& pair) {
    return DifferenceNarrator(pair).tell();
}

} // namespace blockscope
