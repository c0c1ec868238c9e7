#pragma once

#include "widgets/timeline_picture.h"

namespace blockscope {

/// Draws the bars, the launches and the accesses, but not the axes or the callout's arrow and label. Keeps
/// the accesses' notes out of `reserved`.
void paintTimeline(QPainter& painter, const TimelinePicture& picture, const std::vector<QRectF>& reserved);

} // namespace blockscope
