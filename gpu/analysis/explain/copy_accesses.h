#pragma once

#include "gpu/analysis/analysis.h"
#include "gpu/support/error.h"

#include <map>

namespace blockscope {

/// Where each block's accesses to shared memory lie in a log, so that those to one block's copy are found
/// without reading all the others.
class SharedAccessIndex {
public:
    /// From `first` to just before `second`.
    using Stretch = std::pair<EventIndex, EventIndex>;

    SharedAccessIndex() = default;
    /// Throws `Cancelled`.
    SharedAccessIndex(const Trace& trace, const std::stop_token& stop);

    /// In log order. They hold all accesses to `copy`, and may hold other events.
    [[nodiscard]] std::span<const Stretch> stretchesOf(const BufferCopy& copy) const;

private:
    std::map<std::pair<std::uint32_t, BlockId>, std::vector<Stretch>> m_stretches;
};

/// Calls `visit(index, event, launch index)` for each access that touched `copy`, in log order. `shared` is
/// of `trace`. Throws `Cancelled`.
template <typename Visitor>
void forEachAccess(const Trace& trace, const SharedAccessIndex& shared, const BufferCopy& copy,
                   const std::stop_token& stop, Visitor visit) {
    const auto visitAll = [&](EventIndex first, EventIndex end, std::uint32_t launch) {
        for (EventIndex index = first; index < end; ++index) {
            if (index % 65536 == 0 && stop.stop_requested())
                throw Cancelled();
            if (const Event& event = trace.events[index];
                event.buffer == copy.buffer && event.touchesMemory())
                visit(index, event, launch);
        }
    };
    if (trace.buffer(copy.buffer).space == MemorySpace::Shared) {
        for (const auto& [first, end] : shared.stretchesOf(copy))
            visitAll(first, end, copy.launch);
        return;
    }
    for (std::uint32_t number = 0; number < trace.launches.size(); ++number) {
        const Launch& launch = trace.launches[number];
        visitAll(launch.firstEvent, launch.firstEvent + launch.eventCount, number);
    }
}

} // namespace blockscope
