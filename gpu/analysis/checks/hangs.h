#pragma once

#include "gpu/analysis/finding.h"

namespace blockscope {

/// For a launch that hung: who waits on which cell or barrier, and which blocks never became resident.
[[nodiscard]] Finding describeHang(const Trace& trace, std::uint32_t launchIndex);

} // namespace blockscope
