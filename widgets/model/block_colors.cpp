#include "widgets/model/block_colors.h"

#include "widgets/model/run_wording.h"

#include <algorithm>
#include <bit>
#include <map>
#include <mutex>

namespace blockscope {
namespace {

std::vector<std::uint64_t> firstOrdinalsOf(const Trace& trace) {
    std::vector<std::uint64_t> firsts{0};
    for (const Launch& launch : trace.launches)
        firsts.push_back(firsts.back() + (launch.end == LaunchEnd::Refused ? 0 : launch.config.grid.count()));
    return firsts;
}

/// The ramp is laid out for a power of two, so that colors change only when the number of blocks passes one.
double placeOnBlockRamp(std::uint64_t ordinal, std::uint64_t blocks) {
    return static_cast<double>(ordinal) / static_cast<double>(std::bit_ceil(blocks) - 1);
}

/// The blocks' ramp from its start to `end`. A chip only points at its ramp, so these are kept for good.
const ColorRamp& blockRampUpTo(double end) {
    constexpr int kLengths = 64;
    constexpr int kStops = 12;
    static std::mutex mutex;
    static std::map<std::pair<Shade, int>, ColorRamp> ramps;
    const std::scoped_lock lock(mutex);
    const int length = qRound(end * kLengths);
    ColorRamp& ramp = ramps[{themeSettings().shade, length}];
    for (auto stop = static_cast<int>(ramp.stops.size()); stop <= kStops; ++stop)
        ramp.stops.push_back(theme().manyBlocks.at(static_cast<double>(stop * length) / (kStops * kLengths)));
    return ramp;
}

} // namespace

BlockColors::BlockColors(const AnalyzedRun& run, const AnalyzedRun* peer, const Finding* shownCase)
    : m_run(&run), m_firstOrdinals(firstOrdinalsOf(run.trace)),
      m_mostBlocks(std::max(m_firstOrdinals.back(), peer ? firstOrdinalsOf(peer->trace).back() : 0)) {
    if (!shownCase || !usesRamp())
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

bool BlockColors::usesRamp() const {
    return m_mostBlocks > theme().blocks.size();
}

QColor BlockColors::colorOf(LaunchBlock block) const {
    const std::vector<QColor>& palette = theme().blocks;
    if (!usesRamp()) {
        // The second of two launches counts from the far end, whatever the size of the first.
        const bool fromEnd = block.launch == 1 && m_run->trace.launches.size() == 2;
        const std::size_t place = (fromEnd ? indexOf(block.block) : ordinalOf(block)) % palette.size();
        return palette[fromEnd ? palette.size() - 1 - place : place];
    }
    // Orange and pink, which the ramp lacks.
    for (std::size_t i = 0; i < m_highlighted.size(); ++i)
        if (m_highlighted[i] == block)
            return palette[1 + 2 * i];
    return theme().manyBlocks.at(placeOnBlockRamp(ordinalOf(block), m_mostBlocks));
}

std::vector<Chip> BlockColors::legend(const std::vector<std::uint64_t>& ordinals) const {
    if (ordinals.empty())
        return {};
    if (usesRamp()) {
        const std::uint64_t last = m_firstOrdinals.back() - 1;
        std::vector<Chip> ramp{Chip::ramp(blockName(*m_run, blockAt(0)),
                                          blockRampUpTo(placeOnBlockRamp(last, m_mostBlocks)),
                                          blockName(*m_run, blockAt(last)))};
        for (const LaunchBlock block : m_highlighted)
            ramp.push_back(Chip::key(Mark::Filled, colorOf(block), blockName(*m_run, block)));
        return ramp;
    }
    std::vector<Chip> chips{
        Chip::note(m_run->trace.launches.size() > 1 ? QObject::tr("launch:block") : QObject::tr("block"))};
    for (const std::uint64_t ordinal : ordinals)
        chips.push_back(
            Chip::key(Mark::Filled, colorOf(blockAt(ordinal)), shortBlockName(*m_run, blockAt(ordinal))));
    return chips;
}

} // namespace blockscope
