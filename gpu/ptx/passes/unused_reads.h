#pragma once

#include "gpu/ptx/passes/flat_kernel.h"

namespace blockscope::ptx {

/// Narrows `Instruction::usedBytes` of each load and atomic to the bytes whose values reach a branch, another
/// thread or memory that is not the thread's own, however many registers and local variables lie between.
///
/// The optimizer widens loads, and unoptimized code copies a whole struct to use one field. So that neither
/// races with a write to the rest, the loads of a copied struct's unused fields are taken out as well.
void markUnusedReads(FlatKernel& kernel);

} // namespace blockscope::ptx
