#pragma once

#include "gpu/analysis/range_map.h"
#include "gpu/trace/trace.h"

namespace blockscope {

/// What one site of a launch did to one global buffer, in outline.
struct Touch {
    BufferId buffer{};
    SiteId site{};
    /// From the lowest byte to the highest.
    ByteRange extent;
    EventIndex first = 0;
    EventIndex last = 0;
};

/// What other launches and the host can notice of a launch.
struct LaunchFootprint {
    std::vector<Touch> touches;
    /// Fences and accesses that release or acquire beyond their block.
    EventIndex firstRelease = kNoEvent;
    EventIndex firstSystemRelease = kNoEvent;
    std::optional<EventIndex> lastAcquire;
};

[[nodiscard]] LaunchFootprint footprintOf(const Trace& trace, const Launch& launch);

/// True for an access to global memory that is the user's.
[[nodiscard]] inline bool isUserGlobalAccess(const Trace& trace, const Event& event) {
    return event.touchesMemory() && (event.flags & kWithinLaunch) == 0 &&
           trace.buffer(event.buffer).space == MemorySpace::Global && !trace.buffer(event.buffer).internal &&
           !trace.siteOf(event).isUnusedField;
}

/// A number for each pair of a buffer and a site.
[[nodiscard]] inline std::uint32_t touchKeyOf(BufferId buffer, SiteId site) {
    return std::uint32_t{indexOf(buffer)} << 16 | indexOf(site);
}

} // namespace blockscope
