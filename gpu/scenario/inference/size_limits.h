#pragma once

#include "gpu/scenario/inference/launch_guess.h"
#include "gpu/source/indexing/index_bounds.h"

namespace blockscope::indexing {

/// Lowers `unknowns`, and macros, that make the run very long. Then lowers those that overrun an array of a
/// declared size, and returns true if there were any.
[[nodiscard]] bool lowerSizes(const KernelModel& model, const LaunchGuess& launch,
                              const std::vector<SymbolId>& unknowns, Symbols& symbols, IndexBounds& bounds);

/// Changes sizes so that the kernel's assertions hold, and to powers of two for algorithms that need them.
void meetAssertions(const KernelModel& model, const std::vector<SymbolId>& unknowns, Symbols& symbols);

} // namespace blockscope::indexing
