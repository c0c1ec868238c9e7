#pragma once

#include "widgets/timeline_picture.h"

namespace blockscope {

/// A mark per access while they are few; else at most one in a few pixels. Throws `Cancelled`.
[[nodiscard]] AccessBand markAccesses(const AnalyzedRun& run, const BufferCopy& copy, const TimeScale& scale,
                                      const QRect& area, const std::stop_token& stop);

/// The mark of `event` alone. A skipped access is a cross; one outside its buffer lies on the nearer edge.
[[nodiscard]] AccessMark markOfAccess(const AnalyzedRun& run, const AccessBand& band, const TimeScale& scale,
                                      EventIndex event);

} // namespace blockscope
