#pragma once

#include "gpu/trace/trace.h"

#include <stop_token>

namespace blockscope {

/// By buffer: true where a launch needs the full checks. On any other buffer it is proved to have no race,
/// and if the buffer is shared, no uninitialized read.
///
/// The proof knows only program order, whole-block barriers and atomics, which is all that most kernels use,
/// and keeps a few bytes for each word instead of every access. Throws `Cancelled`.
[[nodiscard]] std::vector<bool> findSuspectBuffers(const Trace& trace, std::uint32_t launch,
                                                   const std::stop_token& stop = {});

/// True if that is so for any buffer in any launch. It stops at the first.
[[nodiscard]] bool hasSuspectBuffer(const Trace& trace, const std::stop_token& stop = {});

} // namespace blockscope
