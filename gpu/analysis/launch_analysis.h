#pragma once

#include "gpu/analysis/analysis.h"
#include "gpu/analysis/order/operations.h"

namespace blockscope {

/// All of `analyze` but the races between launches or transfers, the order of the findings and the verdict.
[[nodiscard]] Analysis analyzeWithinLaunches(const Trace& trace, const std::vector<Operation>& operations,
                                             const std::stop_token& stop, Depth depth,
                                             OnStop onStop = OnStop::Throw);

/// Those within launches. Throws `Cancelled`.
[[nodiscard]] std::vector<Finding> findRacesAndUninitializedReads(const Trace& trace,
                                                                  const std::stop_token& stop);

/// From its findings and its reasons to be incomplete.
[[nodiscard]] Verdict verdictOf(const Analysis& analysis);

} // namespace blockscope
