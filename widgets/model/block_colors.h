#pragma once

#include "widgets/base/chip_flow.h"
#include "widgets/model/analyzed_run.h"

#include <QColor>

namespace blockscope {

/// Gives each block of each launch the color that it has in every view. As far as the palette allows, a block
/// keeps its color when a rerun has more or fewer blocks. It must not outlive its run.
class BlockColors {
public:
    /// The colors suit `peer` too. Where blocks share a ramp, those in the example of `shownCase` get colors
    /// of their own. Both may be null.
    explicit BlockColors(const AnalyzedRun& run, const AnalyzedRun* peer = nullptr,
                         const Finding* shownCase = nullptr);

    /// Counts through the blocks of all launches.
    [[nodiscard]] std::uint64_t ordinalOf(LaunchBlock block) const {
        return m_firstOrdinals[block.launch] + indexOf(block.block);
    }
    [[nodiscard]] LaunchBlock blockAt(std::uint64_t ordinal) const;
    [[nodiscard]] QColor colorOf(LaunchBlock block) const;
    /// A swatch for each of `ordinals`. Where there are more blocks than the palette has colors, a ramp and a
    /// swatch for each of `highlighted()`. The swatches come last.
    [[nodiscard]] std::vector<Chip> legend(const std::vector<std::uint64_t>& ordinals) const;
    [[nodiscard]] bool usesRamp() const;
    /// Up to two blocks; none unless `usesRamp()`.
    [[nodiscard]] const std::vector<LaunchBlock>& highlighted() const { return m_highlighted; }

private:
    const AnalyzedRun* m_run;
    /// One per launch, then the total.
    std::vector<std::uint64_t> m_firstOrdinals;
    /// Of this run or its peer.
    std::uint64_t m_mostBlocks = 0;
    std::vector<LaunchBlock> m_highlighted;
};

} // namespace blockscope
