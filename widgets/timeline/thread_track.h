#pragma once

#include "widgets/timeline/timeline_picture.h"

namespace blockscope {

/// A mark for each visible access of `track`, or where they crowd, for some. Adds the cell's name to
/// `labels`.
[[nodiscard]] AccessBand markTrack(const TimelineRequest& request, const CaseThreads::Track& track,
                                   const TimeScale& scale, const QRect& area, std::vector<AxisLabel>& labels);
/// Where an access at `time` lies on a track.
[[nodiscard]] QRectF trackBoxAt(const AccessBand& band, const TimeScale& scale, std::uint64_t time);

} // namespace blockscope
