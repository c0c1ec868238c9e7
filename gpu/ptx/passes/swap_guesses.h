#pragma once

#include "gpu/ptx/passes/flat_kernel.h"

#include <set>

namespace blockscope::ptx {

/// The loads, as indexes into the code, that only make a guess for a compare-and-swap that is repeated.
/// Whatever such a load reads, the thread does nothing but go on to that swap, which fails if the guess was
/// stale. It needs `markUnusedReads` first.
[[nodiscard]] std::set<std::size_t> findSwapGuesses(const FlatKernel& kernel);

} // namespace blockscope::ptx
