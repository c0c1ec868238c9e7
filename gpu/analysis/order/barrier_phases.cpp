#include "gpu/analysis/order/barrier_phases.h"

#include <algorithm>

namespace blockscope {

EventIndex BarrierPhases::arrive(EventIndex arrival, std::uint32_t indexInBlock, std::uint64_t threadCount) {
    m_warps.resize(std::max<std::size_t>(m_warps.size(), indexInBlock / kWarpSize + 1));
    WarpArrival& warp = m_warps[indexInBlock / kWarpSize];
    const std::uint32_t lane = 1U << indexInBlock % kWarpSize;
    if (warp.phase == kNoEvent || (warp.lanes & lane) != 0) {
        if (m_phase == kNoEvent) {
            m_phase = arrival;
            m_countedThreads = 0;
        }
        warp = {m_phase};
        m_countedThreads += kWarpSize;
        if (threadCount != 0 && m_countedThreads >= threadCount)
            m_phase = kNoEvent;
    }
    warp.lanes |= lane;
    return warp.phase;
}

void BarrierPhases::close(EventIndex phase) {
    if (m_phase == phase)
        m_phase = kNoEvent;
    for (WarpArrival& warp : m_warps)
        if (warp.phase == phase)
            warp = {};
}

} // namespace blockscope
