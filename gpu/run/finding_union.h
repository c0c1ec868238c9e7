#pragma once

#include "gpu/run/outcome.h"

namespace blockscope {

/// The findings of several runs, each once and with the runs that showed it, in the order first shown.
[[nodiscard]] std::vector<ReportedFinding> findingsOfAll(const std::vector<Outcome>& runs);

} // namespace blockscope
