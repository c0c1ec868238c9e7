#include "gpu/analysis/order/launch_footprint.h"

#include "gpu/analysis/footprint.h"

#include <unordered_map>

namespace blockscope {

LaunchFootprint footprintOf(const Trace& trace, const Launch& launch) {
    LaunchFootprint footprint;
    std::unordered_map<std::uint32_t, std::size_t> indexOfTouch;
    Touch* touch = nullptr;
    for (EventIndex index = launch.firstEvent; index < launch.firstEvent + launch.eventCount; ++index) {
        const Event& event = trace.events[index];
        if ((event.kind != EventKind::Fence || (event.flags & kWithinLaunch) != 0) &&
            !isUserGlobalAccess(trace, event))
            continue;
        const Site& site = trace.siteOf(event);
        if (site.releases() && site.scope != Scope::Block)
            footprint.firstRelease = std::min(footprint.firstRelease, index);
        if (site.releases() && site.scope == Scope::System)
            footprint.firstSystemRelease = std::min(footprint.firstSystemRelease, index);
        if (site.acquires() && site.scope != Scope::Block)
            footprint.lastAcquire = index;
        if (event.kind == EventKind::Fence)
            continue;
        const ByteRange extent = extentOf(event, site);
        if (touch == nullptr || touch->site != event.site || touch->buffer != event.buffer) {
            const auto [entry, isNew] =
                indexOfTouch.try_emplace(touchKeyOf(event.buffer, event.site), footprint.touches.size());
            if (isNew)
                footprint.touches.push_back({event.buffer, event.site, extent, index});
            touch = &footprint.touches[entry->second];
        }
        touch->extent = touch->extent.joined(extent);
        touch->last = index;
    }
    return footprint;
}

} // namespace blockscope
