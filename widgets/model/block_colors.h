#pragma once

#include "widgets/base/chip_flow.h"
#include "widgets/model/analyzed_run.h"

#include <QColor>

namespace blockscope {

/// Gives each block of each launch the color that it has in every view. The palette repeats, so that
/// neighbors in the grid always differ. It must not outlive its run.
class BlockColors {
public:
    /// Where the palette repeats in `run` or in `peer`, the blocks in the example of `shownCase` are
    /// highlighted. Both may be null.
    explicit BlockColors(const AnalyzedRun& run, const AnalyzedRun* peer = nullptr,
                         const Finding* shownCase = nullptr);

    /// Counts through the blocks of all launches.
    [[nodiscard]] std::uint64_t ordinalOf(LaunchBlock block) const {
        return m_firstOrdinals[block.launch] + indexOf(block.block);
    }
    [[nodiscard]] LaunchBlock blockAt(std::uint64_t ordinal) const;
    [[nodiscard]] QColor colorOf(LaunchBlock block) const;
    /// For blocks too small to tell apart: all but the highlighted ones are colored by their place in the
    /// run.
    [[nodiscard]] BlockColors onRamp() const;
    [[nodiscard]] std::uint64_t count() const { return m_firstOrdinals.back(); }
    /// A swatch for each of `ordinals`, or where the palette repeats, for each of `highlighted()`. The
    /// swatches come last.
    [[nodiscard]] std::vector<Chip> legend(const std::vector<std::uint64_t>& ordinals) const;
    [[nodiscard]] bool repeats() const;
    /// Up to two blocks, which differ in color; none unless `repeats()`.
    [[nodiscard]] const std::vector<LaunchBlock>& highlighted() const { return m_highlighted; }

private:
    [[nodiscard]] std::size_t paletteIndexOf(LaunchBlock block) const;

    const AnalyzedRun* m_run;
    /// One per launch, then the total.
    std::vector<std::uint64_t> m_firstOrdinals;
    /// Of this run or its peer.
    std::uint64_t m_mostBlocks = 0;
    std::vector<LaunchBlock> m_highlighted;
    bool m_usesRamp = false;
};

} // namespace blockscope
