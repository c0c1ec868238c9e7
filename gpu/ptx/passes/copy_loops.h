#pragma once

#include "gpu/ptx/passes/flat_writer.h"

namespace blockscope::ptx {

/// The compiler copies or clears a large struct with a loop. This marks the loads of such loops as
/// `isPartOfCopy`, and in unoptimized code unrolls those that fill a local variable, so that its fields can
/// be told apart.
void expandCopyLoops(FlatWriter& writer, bool isOptimized);

} // namespace blockscope::ptx
