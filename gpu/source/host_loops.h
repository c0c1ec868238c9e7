#pragma once

#include "gpu/source/source_outline.h"

namespace blockscope {

/// The loops of `function` that hold `place`, outermost first, each from its keyword to its end.
[[nodiscard]] std::vector<Tokens> loopsAround(const FunctionOutline& function, const SourceToken* place);

/// The variable that is 0, 1, 2... at the `rounds` times that `place` was reached, as `i` is in
/// `for (int i = 0; i < n; ++i)`. Empty if the source does not show that. `callers` led to `function`.
[[nodiscard]] std::string_view roundCounterAt(const SourceOutline& outline, const FunctionOutline& function,
                                              const SourceToken* place,
                                              std::span<const SourcePosition> callers, std::size_t rounds);

} // namespace blockscope
