#include "gpu/analysis/explain/difference_narrator.h"
#include "gpu/analysis/wording/phrases.h"
#include "gpu/support/wording.h"

#include <algorithm>

namespace blockscope {

bool DifferenceNarrator::areMostCellsWrong() const {
    const Buffer& buffer = m_trace.buffer(m_pair.place.buffer);
    return !buffer.isChecked() || 2 * buffer.countWrong(buffer.after) >= buffer.cellCount();
}

bool DifferenceNarrator::continuesFirstStep(BufferId buffer, const CellList& cells) const {
    CellList byOrder = m_own.at(buffer);
    std::ranges::stable_sort(byOrder, {}, [&](std::size_t cell) { return useOf(buffer, cell).order; });
    if (byOrder.size() < 2)
        return true;
    const std::size_t step = byOrder[1] - byOrder[0];
    // An inner loop that is short leaves a gap in each round of the outer one.
    if (byOrder.size() > 2 && std::ranges::adjacent_find(byOrder, [step](std::size_t a, std::size_t b) {
                                  return b - a != step;
                              }) == byOrder.end())
        return false;
    const auto isCommon = [&](std::size_t cell) {
        return m_pair.own.sources.contains({buffer, cell}) &&
               m_pair.reference.sources.contains({buffer, cell});
    };
    return std::ranges::any_of(
        cells, [&](std::size_t cell) { return isCommon(cell - step) || isCommon(cell + step); });
}

bool DifferenceNarrator::pointToBounds(SiteId site, BufferId buffer, const CellList& cells) {
    // What is around the write too decides about the whole cell, and not about some of its reads.
    const Site& write = m_trace.siteOf(m_pair.own.writer.value().event());
    const bool isLastWord = m_pair.own.writer->writes == 1 && !m_pair.own.sources.contains(m_pair.place);
    std::vector<SourcePosition> loops = m_lines.loopsAround(siteAt(site));
    if (const std::vector<SourcePosition> common = m_lines.loopsAround(write);
        isLastWord && loops.size() > common.size())
        std::erase_if(loops,
                      [&](const SourcePosition& loop) { return std::ranges::count(common, loop) > 0; });
    // Cells that lie ready in a tile are left out by a loop, if no condition does it.
    const bool blamesLoop =
        !loops.empty() && (areMostCellsWrong() || (m_staged.contains({buffer, cells.front()}) &&
                                                   m_lines.conditionAround(siteAt(site)).line == 0));
    if (blamesLoop) {
        const SourcePosition& loop = loops[loops.size() > 1 && !continuesFirstStep(buffer, cells) ? 1 : 0];
        say("Its reads are made in the loop" + atLinePhrase(m_trace, loop) + ".");
        m_told.pointTo(loop, "loop");
    } else if (const SourcePosition condition = m_lines.conditionAround(siteAt(site));
               !isLastWord || condition != m_lines.conditionAround(write)) {
        m_told.pointTo(condition, "condition");
    }
    m_told.pointTo(siteAt(site).position, "read");
    if (!loops.empty())
        m_told.pointTo(loops.front(), "loop");
    return blamesLoop;
}

void DifferenceNarrator::tellOfExtraCells() {
    const auto& [buffer, cells] = *m_extra.begin();
    const CellUse& use = useOf(buffer, cells.front());
    if (m_extra.size() == 1 && buffer == m_pair.place.buffer && cells == CellList{m_pair.place.cell})
        say("It used what the cell held before, which the reference did not.");
    else
        say("It used " + cellsPhrase(m_trace, m_extra) + ", which the reference did not.");
    m_told.clues.cells = m_missing.empty() ? Clues::Cells::More : Clues::Cells::Others;
    m_told.clues.index = Clues::Index::Off;
    // A thread that adds up cells in a loop before it puts the sum into the tile.
    const bool gathers = use.staging && m_lines.loopsAround(siteAt(use.loadedAt)).size() >
                                            m_lines.loopsAround(siteAt(use.staging->storedAt)).size();
    if (m_missing.empty() && m_reference.contains(buffer))
        pointToBounds(use.staging && !gathers && areMostCellsWrong() ? use.staging->readAt : use.loadedAt,
                      buffer, cells);
    pointToLoad(use, buffer);
}

const Staging* DifferenceNarrator::constantInPlaceOf(BufferId buffer) const {
    const std::optional<Staging>& staging = useOf(buffer, m_own.at(buffer).front()).staging;
    const auto isInTile = [&](const Staging& each) {
        return staging && each.place.buffer == staging->place.buffer;
    };
    const std::vector<Staging>& constants = m_pair.own.constants;
    return std::ranges::count_if(constants, isInTile) >= std::ssize(m_missing.at(buffer))
               ? &*std::ranges::find_if(constants, isInTile)
               : nullptr;
}

std::string DifferenceNarrator::missingSentence(const std::map<BufferCell, NearestReader>& reads) const {
    const LastWriter& writer = m_pair.own.writer.value();
    bool wasNeverRead = writer.writes == 1;
    for (const auto& [buffer, cells] : m_missing) {
        const auto any = reads.lower_bound({buffer});
        wasNeverRead &= writer.launch == 0 || (any != reads.end() && any->first.buffer == buffer);
        for (const std::size_t cell : cells)
            wasNeverRead &= !reads.contains({buffer, cell});
    }
    return (wasNeverRead ? "It never read " : "It never used ") + cellsPhrase(m_trace, m_missing) +
           ", which the reference used.";
}

void DifferenceNarrator::tellOfMissingCells() {
    const LastWriter& writer = m_pair.own.writer.value();
    const auto reads = globalReadsOf(writer);
    say(missingSentence(reads));
    if (!m_extra.empty())
        return;
    m_told.clues.lacksTerms = areMostCellsWrong();
    m_told.clues.usedOneCell = std::ranges::any_of(m_missing, [&](const auto& each) {
        return m_own.contains(each.first) && m_own.at(each.first).size() == 1;
    });
    // A cell whose partner in a product is missing may be missing for that reason alone.
    const auto first =
        std::ranges::find_if(m_missing, [&](const auto& each) { return m_own.contains(each.first); });
    const auto& [buffer, cells] = first != m_missing.end() ? *first : *m_missing.begin();
    m_told.clues.cells = Clues::Cells::Fewer;
    m_told.clues.lacksFirstCells = first != m_missing.end() && cells.back() < m_own.at(buffer).front();
    auto read = reads.end();
    for (auto cell = cells.begin(); cell != cells.end() && read == reads.end(); ++cell)
        read = reads.find({buffer, *cell});
    if (!m_pair.own.unwritten.empty()) {
        const Staging& garbage = m_pair.own.unwritten.front();
        say("It used " + nameOfCell(m_trace.buffer(garbage.place.buffer), garbage.place.cell) +
            ", which nothing had written.");
        m_told.pointTo(siteAt(garbage.readAt).position, "read");
        m_told.clues.unwrittenArray = m_trace.buffer(garbage.place.buffer).name;
    } else if (read != reads.end() && !m_staged.contains(read->first) &&
               (m_pair.own.isShuffled || read->second.nearness == NearestReader::Nearness::Thread)) {
        tellOfLostRead(read->first, read->second);
    } else if (read != reads.end() && m_pair.own.stagings.empty() && !m_pair.reference.stagings.empty() &&
               !m_pair.own.isShuffled) {
        // What the block's other threads had gathered in shared memory is not what was written.
        tellOfLostRead(read->first, {NearestReader::Nearness::Block, read->second.site});
    } else if (first != m_missing.end() && !tellOfRepeatedCell(buffer)) {
        tellOfTooFewReads(buffer);
    }
    if (first != m_missing.end())
        pointToLoad(useOf(buffer, m_own.at(buffer).back()), buffer);
    // It may have read one array in place of another.
    for (const auto& [other, used] : m_own)
        if (const CellUse& use = useOf(other, used.back());
            first == m_missing.end() && m_reference.contains(other) &&
            use.count > m_pair.reference.sources.lower_bound({other})->second.count)
            pointToLoad(use, other);
    if (m_told.sites.empty())
        m_told.pointTo(m_trace.siteOf(writer.event()).position, "write");
}

void DifferenceNarrator::tellOfLostRead(BufferCell place, const NearestReader& reader) {
    const Site& site = siteAt(reader.site);
    say(std::string(std::array{"Another thread of its block", "Another lane of its warp", "Its thread"}.at(
            indexOf(reader.nearness))) +
        " read " + nameOfCell(m_trace.buffer(place.buffer), place.cell) +
        atLinePhrase(m_trace, site.position) + ", but that did not reach the result.");
    if (reader.nearness == NearestReader::Nearness::Warp) {
        const Site shuffle{.position = m_lines.shuffleNear(site)};
        if (const std::vector<SourcePosition> loops = m_lines.loopsAround(shuffle); !loops.empty())
            m_told.pointTo(loops.front(), "loop");
        m_told.pointTo(shuffle.position, "shuffle");
    } else if (reader.nearness == NearestReader::Nearness::Block) {
        m_told.pointTo(m_trace.siteOf(m_pair.own.writer.value().event()).position, "write");
    }
    m_told.pointTo(site.position, "read");
}

bool DifferenceNarrator::tellOfRepeatedCell(BufferId buffer) {
    const auto theirs = [&](std::size_t cell) { return m_pair.reference.sources.find({buffer, cell}); };
    const auto repeated = std::ranges::find_if(m_own.at(buffer), [&](std::size_t cell) {
        return theirs(cell) != m_pair.reference.sources.end() &&
               useOf(buffer, cell).count > theirs(cell)->second.count;
    });
    if (repeated == m_own.at(buffer).end())
        return false;
    const CellUse& use = useOf(buffer, *repeated);
    say("It used " + nameOfCell(m_trace.buffer(buffer), *repeated) + " " + timesPhrase(use.count) +
        " where the reference did so " + timesPhrase(theirs(*repeated)->second.count) + ".");
    const std::size_t missing = m_missing.at(buffer).front();
    m_told.clues.index = indexClueOf(m_trace.buffer(buffer), m_own.at(buffer), m_reference.at(buffer));
    m_told.clues.array = m_trace.buffer(buffer).name;
    if (use.staging && m_staged.contains({buffer, missing})) {
        m_told.pointTo(siteAt(use.staging->readAt).position, "read");
    } else if (const std::optional<Staging>& wanted = theirs(missing)->second.staging;
               wanted && use.staging) {
        // The place in the tile that held the missing cell in the reference.
        const auto filled = std::ranges::find(
            m_pair.own.stagings, BufferCell{use.staging->place.buffer, wanted->place.cell}, &Staging::place);
        const auto isCopy = [&](const auto& each) {
            return each.second.staging && each.second.staging->storedAt == filled->storedAt;
        };
        if (filled != m_pair.own.stagings.end() && std::ranges::any_of(m_pair.own.sources, isCopy))
            m_told.pointTo(siteAt(filled->storedAt).position, "write");
    }
    pointToLoad(use, buffer);
    return true;
}

void DifferenceNarrator::tellOfTooFewReads(BufferId buffer) {
    const CellList& cells = m_missing.at(buffer);
    // One at either end may be a thread's own cell, which is read apart from the rest.
    const CellUse& use = useOf(buffer, m_own.at(buffer)[m_own.at(buffer).size() / 2]);
    if (const auto [tile, holding] = stagedTileOf(buffer, cells); !holding.empty() && use.staging) {
        say("Its block had put " +
            (m_missing.size() > 1 ? "those of " + m_trace.buffer(buffer).name
             : cells.size() > 1   ? "them"
                                  : "that") +
            " into '" + m_trace.buffer(tile).name + "'.");
        pointToBounds(use.staging->readAt, buffer, cells);
    } else if (const Staging* constant = constantInPlaceOf(buffer)) {
        const Site& store = siteAt(constant->storedAt);
        say("It used " + nameOfCell(m_trace.buffer(constant->place.buffer), constant->place.cell) +
            ", which had been filled with a constant" + atLinePhrase(m_trace, store.position) + ".");
        m_told.pointTo(m_lines.conditionAround(store), "condition");
        m_told.pointTo(store.position, "write");
    } else {
        tellOfFullGrid(buffer);
        pointToBounds(use.loadedAt, buffer, cells);
    }
}

void DifferenceNarrator::tellOfFullGrid(BufferId buffer) {
    const Launch& launch = m_trace.launches[m_pair.own.writer.value().launch];
    const std::uint64_t threads = launch.config.grid.count() * launch.config.block.count();
    const CellList& own = m_own.at(buffer);
    if (own.size() != threads || m_missing.at(buffer).front() < own.back() ||
        !m_lines.loopsAround(siteAt(useOf(buffer, own.back()).loadedAt)).empty())
        return;
    say("It used as many cells as the launch has threads, " +
        withThousands(static_cast<std::int64_t>(threads)) + ".");
    m_lines.pointToGrid(m_told, launch);
    m_told.clues.blamesGrid = !m_told.sites.empty();
}

} // namespace blockscope
