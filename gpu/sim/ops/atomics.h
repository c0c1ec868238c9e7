#pragma once

#include "gpu/ptx/syntax/module.h"
#include "gpu/trace/buffer.h"

namespace blockscope::sim {

/// The value that an atomic leaves in a cell that held `old`. Only `cas` uses `second`.
using AtomicUpdate = std::uint64_t (*)(std::uint64_t old, std::uint64_t first, std::uint64_t second,
                                       MemorySpace space);

/// Null if the operation or its type is not supported.
[[nodiscard]] AtomicUpdate atomicUpdateOf(const ptx::Instruction& instruction);

} // namespace blockscope::sim
