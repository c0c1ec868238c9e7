#pragma once

#include "widgets/figure/drawing.h"
#include "widgets/model/analyzed_run.h"

namespace blockscope {

/// The verdicts, `figures`, findings, marked source and output of the run that `shown` is cut from. `title`
/// and `caption` stand in for the run's own words unless they are empty. Throws `Cancelled`.
[[nodiscard]] QByteArray htmlReportOf(const AnalyzedRun& shown, const std::vector<Drawing>& figures,
                                      const QString& title, const QString& caption,
                                      const std::stop_token& stop = {});

} // namespace blockscope
