#pragma once

#include "widgets/timeline/timeline_picture.h"

namespace blockscope {

/// Draws the names at the left, the time axis, the launches, the timer's ticks, and which part is visible.
void paintTimelineAxes(QPainter& painter, const TimelinePicture& picture);

/// Dims what has not happened at `moment`, draws the cursor, and rings the latest step.
void paintTimelineCursor(QPainter& painter, const TimelinePicture& picture, const Moment& moment);

} // namespace blockscope
