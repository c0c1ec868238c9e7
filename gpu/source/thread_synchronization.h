#pragma once

#include "gpu/trace/trace.h"

namespace blockscope {

/// True if host code names a means of ordering host threads other than joins, mutexes and condition
/// variables: atomics, futures, OpenMP and the like.
[[nodiscard]] bool namesOtherThreadSynchronization(std::span<const SourceFile> sources);

} // namespace blockscope
