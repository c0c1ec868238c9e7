#pragma once

#include "widgets/heatmap/heatmap_request.h"

#include <QRect>

#include <stop_token>

namespace blockscope {

/// At a text size of 100%.
constexpr int kColumnTicksHeight = 19;

/// Where the selected buffer and the others go, in the widget's pixels.
struct HeatmapLayout {
    struct Neighbor {
        BufferCopy copy;
        /// Its cells. The caption goes above.
        QRect area;
    };

    /// For the selected buffer, with its captions and ticks.
    QRect main;
    std::vector<Neighbor> neighbors;
    /// The buffers that there is no room for.
    std::size_t leftOut = 0;
    /// Where an arrowhead shows that data flows from the buffers on the left into the selected one.
    std::optional<QPoint> inflow;
};

/// The height of the line of text above a panel.
[[nodiscard]] int heatmapCaptionHeight();

/// Inputs come first, and the other buffers in the order of their last writes, which is how data flows.
/// Throws `Cancelled`.
[[nodiscard]] HeatmapLayout layOutHeatmap(const HeatmapRequest& request, const std::stop_token& stop);

/// True for a buffer that goes with the others: all of a scenario's, and those of a program that the launches
/// in view touched.
[[nodiscard]] bool isShownAsNeighbor(const AnalyzedRun& run, BufferId buffer);

} // namespace blockscope
