#pragma once

#include "gpu/analysis/explain/cell_phrases.h"
#include "gpu/source/statements.h"

namespace blockscope {

/// The lines of a function that are written as a usual mistake is, where that mistake would have the effect
/// that `clues` tell of: a loop that starts at 1 if cells are missing, say. The likeliest is last.
[[nodiscard]] std::vector<FindingSite> linesLikeMistakes(const Statement& body, const Clues& clues);

} // namespace blockscope
