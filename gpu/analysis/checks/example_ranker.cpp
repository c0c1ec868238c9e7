#include "gpu/analysis/checks/example_ranker.h"

#include <unordered_map>

namespace blockscope {

bool ExampleRanker::isAhead(EventIndex first, EventIndex second) {
    if (m_progress.empty())
        measureProgress();
    return m_progress[first - m_launch.firstEvent] > m_progress[second - m_launch.firstEvent];
}

unsigned ExampleRanker::distanceOf(EventIndex first, EventIndex second) const {
    const ThreadId a = m_trace.events[first].thread;
    const ThreadId b = m_trace.events[second].thread;
    if (m_launch.blockOf(a) != m_launch.blockOf(b))
        return 2;
    return m_launch.indexInBlock(a) / kWarpSize == m_launch.indexInBlock(b) / kWarpSize ? 0 : 1;
}

unsigned ExampleRanker::rankOf(EventIndex first, EventIndex second) {
    const bool reads = m_trace.events[first].reads() || m_trace.events[second].reads();
    return distanceOf(first, second) * 4 + (reads ? 2 : 0) + (isAhead(first, second) ? 1 : 0);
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
