#pragma once

#include "widgets/heatmap/heatmap_summary.h"

namespace blockscope {

/// Bins the cells that `pane` shows into its pixels, keeping the worst cell of each bin, and labels what
/// fits. Returns the tally of all cells, in view or not. Throws `Cancelled`.
CellTally binCells(HeatmapPane& pane, const HeatmapRequest& request, const std::stop_token& stop);

} // namespace blockscope
