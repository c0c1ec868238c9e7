#pragma once

#include "gpu/analysis/analysis.h"

namespace blockscope {

/// Sectors and bank conflicts of each source line's loads and stores. Atomics are not measured.
[[nodiscard]] std::vector<LineMeasure> measureLines(const Trace& trace);

} // namespace blockscope
