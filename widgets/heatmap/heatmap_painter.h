#pragma once

#include "widgets/heatmap/heatmap_picture.h"

class QPainter;

namespace blockscope {

/// `pickedCell` is of the selected buffer. `focusedBlock` gets its name in bold.
void paintHeatmap(QPainter& painter, const HeatmapPicture& picture, std::optional<std::size_t> pickedCell,
                  std::optional<LaunchBlock> focusedBlock);

/// The part of that around the panes: ticks, the rows' owners and the bars that show a zoom.
void paintHeatmapAxes(QPainter& painter, const HeatmapPicture& picture,
                      std::optional<LaunchBlock> focusedBlock);

} // namespace blockscope
