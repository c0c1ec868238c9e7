#pragma once

#include "gpu/sim/ops/fusion.h"

namespace blockscope::sim {

/// Adds to `replacements` what gives the same results in fewer instructions. Unoptimized code spends most of
/// its time on copies and on addresses. An instruction that is no longer needed becomes a `.pragma`.
void simplify(const ptx::FlatKernel& kernel, Replacements& replacements);

} // namespace blockscope::sim
