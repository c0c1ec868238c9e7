#pragma once

#include "gpu/trace/event.h"

#include <vector>

namespace blockscope {

/// Sorts the arrivals at one barrier of one block into its successive uses. A barrier counts warps, and one
/// that only arrives may be back for the next use before any waiting thread has logged another event.
class BarrierPhases {
public:
    /// Returns the arrival's phase, which is named by its first arrival. `threadCount` is 0 for all.
    EventIndex arrive(EventIndex arrival, std::uint32_t indexInBlock, std::uint64_t threadCount);
    /// A thread has gone on from `phase`, so it takes no more arrivals.
    void close(EventIndex phase);

private:
    struct WarpArrival {
        EventIndex phase = kNoEvent;
        std::uint32_t lanes = 0;
    };

    /// The latest of each warp.
    std::vector<WarpArrival> m_warps;
    /// The phase that still takes further warps, if any.
    EventIndex m_phase = kNoEvent;
    std::uint64_t m_countedThreads = 0;
};

} // namespace blockscope
