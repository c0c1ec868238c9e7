#pragma once

#include "gpu/trace/manual_schedule.h"

namespace blockscope {

/// As in "b0w1,b0w1l0-3.8,b0w2+,b1+,launch,end"; docs/teaching.md has the grammar. No moves give "".
[[nodiscard]] std::string movesToText(std::span<const Move> moves);

/// Commas or spaces separate the moves. Throws `Error`.
[[nodiscard]] std::vector<Move> movesFromText(std::string_view text);

} // namespace blockscope
