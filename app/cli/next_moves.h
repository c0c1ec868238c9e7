#pragma once

#include "gpu/trace/trace.h"

namespace blockscope {

/// The end of the report of a manually scheduled run: its moves and, if it is paused, what could go next.
/// Else empty.
[[nodiscard]] std::string nextMovesText(const Trace& trace);

} // namespace blockscope
