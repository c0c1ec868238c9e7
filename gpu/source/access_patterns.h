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

/// One for each buffer. It reads a sample of the events, so its time has a bound.
[[nodiscard]] std::vector<AccessPattern> findAccessPatterns(const Trace& trace);

} // namespace blockscope
