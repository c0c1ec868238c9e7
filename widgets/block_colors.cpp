#include "widgets/block_colors.h"

#include "widgets/run_wording.h"

#include <algorithm>

namespace blockscope {

LaunchBlock blockOfEvent(const Trace& trace, EventIndex event) {
    const std::uint32_t launch = trace.launchIndexOf(event);
    return {launch, trace.launches[launch].blockOf(trace.events[event].thread)};
}

BlockColors::BlockColors(const AnalyzedRun& run) : m_run(&run), m_firstOrdinals{0} {
    for (const Launch& launch : run.trace.launches)
        m_firstOrdinals.push_back(m_firstOrdinals.back() +
                                  (launch.end == LaunchEnd::Refused ? 0 : launch.config.grid.count()));
}

LaunchBlock BlockColors::blockAt(std::uint64_t ordinal) const {
    const auto first = std::ranges::upper_bound(m_firstOrdinals, ordinal) - 1;
    return {static_cast<std::uint32_t>(first - m_firstOrdinals.begin()),
            static_cast<BlockId>(ordinal - *first)};
}

bool BlockColors::usesRamp() const {
    return m_firstOrdinals.back() > theme().blocks.size();
}

QColor BlockColors::colorOf(LaunchBlock block) const {
    const std::uint64_t ordinal = ordinalOf(block);
    if (!usesRamp())
        return theme().blocks[ordinal % theme().blocks.size()];
    return theme().manyBlocks.at(static_cast<double>(ordinal) /
                                 static_cast<double>(m_firstOrdinals.back() - 1));
}

std::vector<Chip> BlockColors::legend(const std::vector<std::uint64_t>& ordinals) const {
    if (ordinals.empty())
        return {};
    if (usesRamp())
        return {Chip::ramp(blockName(*m_run, blockAt(0)), theme().manyBlocks,
                           blockName(*m_run, blockAt(m_firstOrdinals.back() - 1)))};
    std::vector<Chip> chips{
        Chip::note(m_run->trace.launches.size() > 1 ? QObject::tr("launch:block") : QObject::tr("block"))};
    for (const std::uint64_t ordinal : ordinals)
        chips.push_back(
            Chip::key(Mark::Filled, colorOf(blockAt(ordinal)), shortBlockName(*m_run, blockAt(ordinal))));
    return chips;
}

} // namespace blockscope
