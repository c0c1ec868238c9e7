#pragma once

#include "gpu/sim/ops/fusion.h"
#include "gpu/sim/program.h"

namespace blockscope::sim {

/// Adds a row to `layout` for each register that is written. Registers that no thread needs at the same time
/// share one, since an inlined kernel has many thousands.
[[nodiscard]] std::unordered_map<std::string, Row>
allocateRows(const ptx::FlatKernel& kernel, const Replacements& replacements, RowLayout& layout);

} // namespace blockscope::sim
