#pragma once

#include "gpu/ptx/passes/flat_kernel.h"

namespace blockscope::ptx {

/// The local or shared variable, or the table, that each register's value is derived from, where that is
/// certain. Variables lie side by side in memory, so only this tells `s[n]` past the end of `s` from its
/// neighbor.
[[nodiscard]] std::unordered_map<std::string, const Variable*> findProvenance(const FlatKernel& kernel);

} // namespace blockscope::ptx
