#pragma once

#include "widgets/base/theme.h"

#include <QStringList>

namespace blockscope {

class SchedulerSource;
struct AnalyzedRun;

/// The sentence below the scheduler's rows.
struct SchedulerStatus {
    QString text;
    Tone tone = Tone::Neutral;
};

/// Why a move was refused, or else what the last one did, how the run ended, or how to begin.
[[nodiscard]] SchedulerStatus schedulerStatusOf(const SchedulerSource& schedule);

/// The run's last `count` accesses in their order, a sentence each. A warp's request counts as one, unless
/// the run is tiny.
[[nodiscard]] QStringList lastAccessesOf(const AnalyzedRun& run, int count);

} // namespace blockscope
