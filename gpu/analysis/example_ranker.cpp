#include "gpu/analysis/example_ranker.h"

#include <unordered_map>

namespace blockscope {

unsigned ExampleRanker::rankOf(EventIndex first, EventIndex second) {
    if (m_progress.empty())
        measureProgress();
    const Event& a = m_trace.events[first];
    const Event& b = m_trace.events[second];
    const bool isSameWarp =
        m_launch.indexInBlock(a.thread) / kWarpSize == m_launch.indexInBlock(b.thread) / kWarpSize;
    const unsigned distance = m_launch.blockOf(a.thread) != m_launch.blockOf(b.thread) ? 2
                              : isSameWarp                                             ? 0
                                                                                       : 1;
    const bool overtook = m_progress[first - m_launch.firstEvent] > m_progress[second - m_launch.firstEvent];
    return distance * 4 + (a.reads() || b.reads() ? 2 : 0) + (overtook ? 1 : 0);
}

void ExampleRanker::measureProgress() {
    // Threads draw level at a barrier, however many accesses each made before it.
    constexpr std::uint32_t kStepsPerBarrier = 1 << 16;
    struct Thread {
        std::uint32_t steps = 0;
        std::array<const Event*, 2> lastLoads{};
    };
    std::unordered_map<ThreadId, Thread> threads;
    const std::span<const Event> events = m_trace.eventsOf(m_launch);
    m_progress.reserve(events.size());
    for (const Event& event : events) {
        Thread& thread = threads[event.thread];
        thread.steps = event.kind == EventKind::Barrier
                           ? (thread.steps / kStepsPerBarrier + 1) * kStepsPerBarrier
                           : thread.steps + 1;
        m_progress.push_back(thread.steps);
        if (event.kind == EventKind::Load)
            thread.lastLoads = {&event, thread.lastLoads[0]};
        // The read of `x += y` is too early if it comes before another thread's write of the same round.
        for (const Event* load : thread.lastLoads)
            if (event.kind == EventKind::Store && load != nullptr && load->buffer == event.buffer &&
                load->offsetBytes == event.offsetBytes)
                m_progress[load - events.data()] = thread.steps + 1;
        if (event.kind == EventKind::ThreadEnd)
            threads.erase(event.thread);
    }
}

} // namespace blockscope
