#include "gpu/analysis/order/surroundings.h"

namespace blockscope {

Surroundings::Surroundings(const Trace& trace, const Launch& launch, const Event& access) {
    const std::uint32_t threads = launch.threadsPerBlock();
    const std::uint32_t firstThread = indexOf(access.thread) - launch.indexInBlock(access.thread);
    std::vector<std::uint32_t> barriersPassed(threads);
    std::vector<std::pair<const Event*, std::uint32_t>> ofBlock;
    std::uint32_t passedAtAccess = 0;
    for (const Event& event : trace.eventsOf(launch)) {
        const std::uint32_t thread = indexOf(event.thread) - firstThread;
        if (thread >= threads)
            continue;
        if (&event == &access)
            passedAtAccess = barriersPassed[thread];
        else
            ofBlock.emplace_back(&event, barriersPassed[thread]);
        barriersPassed[thread] += event.kind == EventKind::Barrier && event.value2 == 0 ? 1 : 0;
    }
    for (const auto& [event, passed] : ofBlock)
        if (event->thread == access.thread || passed != passedAtAccess)
            (event < &access ? before : after).push_back(event);
    std::ranges::reverse(before);
}

} // namespace blockscope
