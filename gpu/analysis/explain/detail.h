#pragma once

#include "gpu/analysis/explain/summary_cells.h"

namespace blockscope {

// Pictures of a summarized run are made from a trace of their own, which `withDetailInLog` gives. Its
// `details` only say what its log holds, and have no events; the one that was fetched is the last. No finding
// may be sought in it.

/// How much of a block's events the log holds.
enum class Coverage : std::uint8_t { Sparse, Beginning, Whole };
[[nodiscard]] Coverage coverageOf(const Trace& shown, std::uint32_t launch, BlockId block);

/// True for an event without the earlier ones of its block and the other lanes of its request.
[[nodiscard]] inline bool isSparse(const Event& event) {
    return (event.flags & kWithinLaunch) != 0;
}

/// True if a replay for `fetched` gives all that one for `wanted` would.
[[nodiscard]] bool includesRequest(const DetailRequest& fetched, const DetailRequest& wanted);

/// `recorded` without its buffers' summaries, with each access of its sparse logs once, and with the events
/// of `detail`, which may be null, in its log. The examples of `findings` are moved along, and keep the
/// values of the recorded run. Throws `Cancelled`.
[[nodiscard]] Trace withDetailInLog(const Trace& recorded, const Detail* detail,
                                    std::vector<Finding>& findings, const std::stop_token& stop = {});

/// Adds to `analysis` what the blocks that `shown` covers prove: their shared memory, their barriers, and
/// which of their threads wrote a global cell last. Throws `Cancelled`.
void analyzeDetail(const Trace& shown, const SummaryCells& summary, Analysis& analysis,
                   const std::stop_token& stop = {});

} // namespace blockscope
