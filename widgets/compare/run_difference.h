#pragma once

#include "widgets/compare/line_diff.h"

namespace blockscope {

/// How two runs differ in what they were made from.
struct RunDifference {
    /// The code, the launches and the settings that differ; what differs comes first.
    std::vector<DiffRow> rows;
    /// "Source difference: 1 line removed, 2 added", or "Same source; what differs: build".
    QString summary;
    QString briefSummary;
};

/// Both are whole runs. Where they launch different kernels those are compared, and else all of their files.
/// `scenario` may be null, and need not be theirs. Throws `Cancelled`.
[[nodiscard]] RunDifference differenceOf(const AnalyzedRun& left, const AnalyzedRun& right,
                                         const Scenario* scenario, const std::stop_token& stop);

/// What tells `run` apart from `other`, which may be null: "Two kernels", "One kernel · seed 2".
[[nodiscard]] QString nameBeside(const AnalyzedRun& run, const AnalyzedRun* other);

} // namespace blockscope
