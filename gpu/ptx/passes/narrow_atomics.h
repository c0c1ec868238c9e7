#pragma once

#include "gpu/ptx/passes/unused_reads.h"

namespace blockscope::ptx {

/// An atomic on 1 or 2 bytes rounds its address down, and swaps the whole word with the other bytes as they
/// were. This gives each such access a variant for each place in the word, whose `ownBytes` are just those.
void narrowAtomics(FlatWriter& writer, const UsedRegisters& used);

} // namespace blockscope::ptx
