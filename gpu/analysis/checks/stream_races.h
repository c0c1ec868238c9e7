#pragma once

#include "gpu/analysis/analysis.h"
#include "gpu/analysis/order/operations.h"
#include "gpu/analysis/range_map.h"

namespace blockscope {

struct StreamRaces {
    std::vector<Finding> races;
    /// Sentences on the pairs that flags and fences may order, if any. They are no findings.
    std::string doubt;
    /// See `Analysis::isPartial`.
    bool isPartial = false;
};

struct StreamRaceOptions {
    /// If set, it holds every global buffer, and the cells that race are marked in it.
    std::map<BufferCopy, CellMap>* cells = nullptr;
    /// If set, only races in which a launch from the first to the second takes part are looked for.
    std::optional<std::pair<std::uint32_t, std::uint32_t>> launches;
    std::stop_token stop;
    /// If set, only races on these bytes of this buffer are looked for.
    std::optional<std::pair<BufferId, ByteRange>> only;
    OnStop onStop = OnStop::Throw;
};

/// Finds the races in global memory between launches and transfers that nothing orders. It misses no access
/// that races with one of an earlier operation.
[[nodiscard]] StreamRaces findStreamRaces(const Trace& trace, std::span<const Operation> operations,
                                          const StreamRaceOptions& options);

} // namespace blockscope
