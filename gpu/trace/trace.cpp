#include "gpu/trace/trace.h"

#include <algorithm>

namespace blockscope {

std::uint32_t Trace::launchIndexOf(EventIndex event) const {
    const auto launch = std::ranges::partition_point(
        launches, [event](const Launch& each) { return each.firstEvent + each.eventCount <= event; });
    return static_cast<std::uint32_t>(launch - launches.begin());
}

std::optional<BufferId> Trace::findBuffer(std::string_view name) const {
    const auto found = std::ranges::find(buffers, name, &Buffer::name);
    if (found == buffers.end())
        return std::nullopt;
    return static_cast<BufferId>(found - buffers.begin());
}

} // namespace blockscope
