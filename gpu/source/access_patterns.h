#pragma once

#include "gpu/trace/trace.h"

namespace blockscope {

/// What a buffer's accesses show of it.
struct AccessPattern {
    /// The type that most of them have; empty if none was seen.
    std::optional<CellType> type;
    /// The distance between the rows that a 2D launch works on; 0 if none shows.
    std::uint64_t rowBytes = 0;
    /// The instructions that were seen to touch it.
    std::vector<SiteId> sites;
};

/// One for each buffer. It reads a sample of the events, so its time has a bound. `samples` stand in for
/// the logs of summarized launches.
[[nodiscard]] std::vector<AccessPattern>
findAccessPatterns(const Trace& trace, const std::map<std::uint32_t, std::vector<Event>>& samples);

} // namespace blockscope
