#pragma once

#include "gpu/sim/ops/fusion.h"
#include "gpu/sim/program.h"

namespace blockscope::sim {

/// Gives each register a row, from `rowCount` on, and raises that count. Registers that no thread needs at
/// the same time share one: an inlined kernel has many thousands, and each row takes 256 bytes of each warp.
[[nodiscard]] std::unordered_map<std::string, Row>
allocateRows(const ptx::FlatKernel& kernel, const Replacements& replacements, std::uint32_t& rowCount);

} // namespace blockscope::sim
