#pragma once

#include "widgets/timeline_picture.h"

namespace blockscope {

/// Lays out the blocks from the top of `room`, in as much of its height as they need. Bars that would fall
/// on pixels that others have covered are left out.
[[nodiscard]] SmRows layOutSmRows(const AnalyzedRun& run, const TimeScale& scale, const QRect& room);

} // namespace blockscope
