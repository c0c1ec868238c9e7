#pragma once

#include "widgets/timeline_picture.h"

namespace blockscope {

/// A mark per access while they are few; else at most one in a few pixels. Throws `Cancelled`.
[[nodiscard]] AccessBand markAccesses(const AnalyzedRun& run, const BufferCopy& copy, const TimeScale& scale,
                                      const QRect& area, const std::stop_token& stop);

/// Where `event` lies in `band`. An access outside its buffer lies on the nearer edge.
[[nodiscard]] QRectF boxOfAccess(const Trace& trace, const AccessBand& band, const TimeScale& scale,
                                 EventIndex event);

} // namespace blockscope
