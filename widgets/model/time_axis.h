#pragma once

#include "widgets/model/analyzed_run.h"

namespace blockscope {

/// From the first event or block to the last, the watchdog's aside.
[[nodiscard]] TimeSpan activeSpanOf(const AnalyzedRun& run);

/// How long the watchdog waited is not the program's doing, so a stopped run gets just enough idle time to
/// show.
[[nodiscard]] std::uint64_t axisLengthOf(const Trace& trace, TimeSpan active);

} // namespace blockscope
