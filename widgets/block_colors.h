#pragma once

#include "widgets/analyzed_run.h"
#include "widgets/chip_flow.h"

#include <QColor>

namespace blockscope {

/// A block of one launch.
struct LaunchBlock {
    std::uint32_t launch = 0;
    BlockId block{};

    auto operator<=>(const LaunchBlock&) const = default;
};

/// The block that logged `event`.
[[nodiscard]] LaunchBlock blockOfEvent(const Trace& trace, EventIndex event);

/// Gives each block of each launch the color that it has in every view. It must not outlive its run.
class BlockColors {
public:
    explicit BlockColors(const AnalyzedRun& run);

    /// Counts through the blocks of all launches.
    [[nodiscard]] std::uint64_t ordinalOf(LaunchBlock block) const {
        return m_firstOrdinals[block.launch] + indexOf(block.block);
    }
    [[nodiscard]] LaunchBlock blockAt(std::uint64_t ordinal) const;
    [[nodiscard]] QColor colorOf(LaunchBlock block) const;
    /// A swatch for each of `ordinals`, or a ramp where the run has more blocks than the palette has colors.
    [[nodiscard]] std::vector<Chip> legend(const std::vector<std::uint64_t>& ordinals) const;
    [[nodiscard]] bool usesRamp() const;

private:
    const AnalyzedRun* m_run;
    /// One per launch, then the total.
    std::vector<std::uint64_t> m_firstOrdinals;
};

} // namespace blockscope
