#pragma once

#include "gpu/ptx/passes/local_objects.h"

namespace blockscope::ptx {

/// Sets `Instruction::computedBytes` of each load and atomic, `onlyWritesBack` of the loads that are part
/// of a store to a bit-field, `fieldBits`, and the kernel's `possibleUses`.
///
/// A byte counts as computed with if arithmetic, a comparison or an address takes it on every way on from the
/// load. To copy, shift or mask it is no such use, so a struct's padding has none. The optimizer also repacks
/// copies by shifts and masks; in unoptimized code, what is taken out like that and stored counts too.
void markComputedBytes(FlatKernel& kernel, const LocalObjects& locals, bool isOptimized);

} // namespace blockscope::ptx
