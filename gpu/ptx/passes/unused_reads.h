#pragma once

#include "gpu/ptx/passes/flat_writer.h"
#include "gpu/ptx/passes/local_objects.h"

#include <unordered_set>

namespace blockscope::ptx {

/// The registers whose values reach a branch, another thread or memory that is not the thread's own, however
/// many registers and local variables lie between.
using UsedRegisters = std::unordered_set<std::string>;

/// Narrows `Instruction::usedBytes` of each load and atomic to the bytes that are used in that sense, and
/// sets `isPartOfCopy`.
///
/// The optimizer widens loads, and unoptimized code copies a whole struct to use one field. So that neither
/// races with a write to the rest, the loads of a copied struct's unused fields are taken out as well. One
/// that is unused only if each index stays in its array is kept, as `isUnusedField`.
UsedRegisters markUnusedReads(FlatWriter& writer, const LocalObjects& locals);

} // namespace blockscope::ptx
