#pragma once

#include "widgets/cell_coloring.h"
#include "widgets/heatmap_picture.h"

namespace blockscope {

constexpr std::size_t kNoCell = std::numeric_limits<std::size_t>::max();

/// Bins the cells of `grid` into the pixels of `area`, keeping the worst cell of each bin, and labels what
/// fits. Throws `Cancelled`.
[[nodiscard]] HeatmapPanel binCells(const CellColoring& coloring, const CellGrid& grid, const QRect& area,
                                    const std::stop_token& stop);

} // namespace blockscope
