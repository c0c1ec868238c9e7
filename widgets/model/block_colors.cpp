#include "widgets/model/block_colors.h"

#include "widgets/model/run_wording.h"

#include <algorithm>

namespace blockscope {
namespace {

std::vector<std::uint64_t> firstOrdinalsOf(const Trace& trace) {
    std::vector<std::uint64_t> firsts{0};
    for (const Launch& launch : trace.launches)
        firsts.push_back(firsts.back() + (launch.end == LaunchEnd::Refused ? 0 : launch.config.grid.count()));
    return firsts;
}

} // namespace

BlockColors::BlockColors(const AnalyzedRun& run, const AnalyzedRun* peer, const Finding* shownCase)
    : m_run(&run), m_firstOrdinals(firstOrdinalsOf(run.trace)),
      m_mostBlocks(std::max(m_firstOrdinals.back(), peer ? firstOrdinalsOf(peer->trace).back() : 0)) {
    if (!shownCase || !repeats())
        return;
    for (const EventIndex event : shownCase->example)
        if (const LaunchBlock block = blockOfEvent(run.trace, event);
            m_highlighted.size() < 2 && std::ranges::count(m_highlighted, block) == 0)
            m_highlighted.push_back(block);
}

LaunchBlock BlockColors::blockAt(std::uint64_t ordinal) const {
    const auto first = std::ranges::upper_bound(m_firstOrdinals, ordinal) - 1;
    return {static_cast<std::uint32_t>(first - m_firstOrdinals.begin()),
            static_cast<BlockId>(ordinal - *first)};
}

bool BlockColors::repeats() const {
    return m_mostBlocks > theme().blocks.size();
}

BlockColors BlockColors::onRamp() const {
    BlockColors colors = *this;
    colors.m_usesRamp = repeats();
    return colors;
}

std::size_t BlockColors::paletteIndexOf(LaunchBlock block) const {
    const std::size_t colors = theme().blocks.size();
    const std::uint64_t index = indexOf(block.block);
    if (repeats()) {
        // No block then has the color of one of the eight around it.
        const Dim3& grid = m_run->trace.launches[block.launch].config.grid;
        const std::uint64_t row = index / std::max(1U, grid.x);
        return (m_firstOrdinals[block.launch] + index - row * grid.x + 3 * row) % colors;
    }
    // The second of two launches counts from the far end, whatever the size of the first.
    return block.launch == 1 && m_run->trace.launches.size() == 2 ? colors - 1 - index % colors
                                                                  : ordinalOf(block) % colors;
}

QColor BlockColors::colorOf(LaunchBlock block) const {
    if (m_usesRamp && std::ranges::count(m_highlighted, block) == 0)
        return theme().manyBlocks.at(static_cast<double>(ordinalOf(block)) / static_cast<double>(count()));
    const std::vector<QColor>& palette = theme().blocks;
    const std::size_t index = paletteIndexOf(block);
    const bool clashes =
        m_highlighted.size() == 2 && m_highlighted[1] == block && paletteIndexOf(m_highlighted[0]) == index;
    return palette[(index + (clashes ? palette.size() / 2 : 0)) % palette.size()];
}

std::vector<Chip> BlockColors::legend(const std::vector<std::uint64_t>& ordinals) const {
    if (ordinals.empty())
        return {};
    if (repeats()) {
        std::vector<Chip> chips{
            m_usesRamp ? Chip::ramp(blockName(*m_run, blockAt(0)), theme().manyBlocks,
                                    blockName(*m_run, blockAt(count() - 1)))
                       : Chip::note(QObject::tr("%1 blocks; their colors repeat").arg(numberText(count())))};
        for (const LaunchBlock block : m_highlighted)
            chips.push_back(Chip::key(Mark::Filled, colorOf(block), blockName(*m_run, block)));
        return chips;
    }
    std::vector<Chip> chips{
        Chip::note(m_run->trace.launches.size() > 1 ? QObject::tr("launch:block") : QObject::tr("block"))};
    for (const std::uint64_t ordinal : ordinals)
        chips.push_back(
            Chip::key(Mark::Filled, colorOf(blockAt(ordinal)), shortBlockName(*m_run, blockAt(ordinal))));
    return chips;
}

} // namespace blockscope
