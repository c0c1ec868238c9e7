#pragma once

#include "gpu/analysis/analysis.h"

namespace blockscope::proof {

/// One use of a barrier or a warp sync.
struct TrueBarrierPhase {
    /// The arrivals, and the ends of the threads that it would have waited for.
    std::vector<EventIndex> sources;
    /// The arrivals that waited.
    std::vector<EventIndex> waiters;
};

struct TrueWriter {
    std::uint32_t launch = 0;
    ThreadId thread{};
};

/// A well-formed trace, and what really happened where the log does not say it outright.
struct RandomTrace {
    Trace trace;
    std::vector<TrueBarrierPhase> phases;
    /// By cell, for the cells that were written. An atomic that changes nothing is no writer.
    std::map<BufferCopy, std::map<std::size_t, TrueWriter>> lastWriters;
    std::map<BufferCopy, Bytes> memory;
};

struct TraceShape {
    /// On a GPU a plain access is logged some time after it happened.
    Backend backend = Backend::Simulator;
    /// Every thread takes part, on few cells and sites. Otherwise all but a few lanes of each warp end at
    /// once.
    bool isCrowded = false;
};

[[nodiscard]] RandomTrace randomTrace(std::uint64_t seed, TraceShape shape);

} // namespace blockscope::proof
