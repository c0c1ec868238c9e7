#pragma once

#include "widgets/timeline/timeline_picture.h"

namespace blockscope {

/// A mark per access while few are visible; else at most one in a few pixels. Adds the names of some cells
/// to `labels`. Throws `Cancelled`.
[[nodiscard]] AccessBand markAccesses(const TimelineRequest& request, const BufferCopy& copy,
                                      const TimeScale& scale, const QRect& area,
                                      std::vector<AxisLabel>& labels, const std::stop_token& stop);

/// True if `event` is an access of the band's buffer, and for a track, of its thread and its cell.
[[nodiscard]] bool bandHolds(const AnalyzedRun& run, const AccessBand& band, EventIndex event);
/// Where the access `event` lies, which may be out of view. One outside its buffer lies on the nearer edge.
[[nodiscard]] QRectF bandBoxOfEvent(const TimelinePicture& picture, const AccessBand& band, EventIndex event);

} // namespace blockscope
