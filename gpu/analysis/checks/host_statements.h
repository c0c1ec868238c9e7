#pragma once

// What the source tells of host code, where a run cannot: work is done as it is issued, so a loop that polls
// for its end reads only once, and the host's own memory is not followed at all.

#include "gpu/trace/trace.h"

namespace blockscope {

enum class HostAccessRole : std::uint8_t {
    Plain,
    /// It is read once, in the head of an `if`.
    Test,
    /// An atomic, a read in a loop that waits, a lone write, or one whose source is not known.
    Flag
};

/// `stack` is the user's, innermost first. A loop that holds `launchedAt` does not wait for that launch.
[[nodiscard]] HostAccessRole roleOfHostAccess(const Trace& trace, std::span<const SourcePosition> stack,
                                              bool writes, const SourcePosition& launchedAt = {});

/// True if the `cudaMemcpy` there copies from a local variable, or from its block of `malloc` or `new`, which
/// nothing can have written.
[[nodiscard]] bool copiesUnsetHostMemory(const Trace& trace, const SourcePosition& call);

} // namespace blockscope
