#pragma once

#include "gpu/analysis/explain/provenance.h"
#include "widgets/heatmap/heatmap_state.h"
#include "widgets/model/block_colors.h"

namespace blockscope {

/// Whose data `write` put into its cell: the state of that cell in the mode "Read from".
[[nodiscard]] CellState sourceState(const AnalyzedRun& run, const Provenance& provenance,
                                    const BlockColors& blocks, CellEvent write);

} // namespace blockscope
