#pragma once

#include "gpu/source/source_outline.h"

namespace blockscope {

/// The value of an integer expression of numbers, macros and constants that stands at `place`.
[[nodiscard]] std::optional<std::int64_t> constantValue(const SourceOutline& outline, Tokens expression,
                                                        const SourceToken* place);

/// The declared dimensions of an array of `elementCount` elements; empty if they cannot be told. The count
/// settles one unknown: a whole dimension, or a name such as a template's parameter or a macro that -D sets.
[[nodiscard]] std::vector<std::uint64_t> dimensionsOf(const SourceOutline& outline, const Declaration& array,
                                                      std::uint64_t elementCount);

} // namespace blockscope
