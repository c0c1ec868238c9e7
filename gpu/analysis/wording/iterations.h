#pragma once

#include "gpu/analysis/order/surroundings.h"
#include "gpu/analysis/wording/source_edit.h"

namespace blockscope {

/// One side of a race.
struct AccessInSource {
    const Event& event;
    const Surroundings& around;
    const Nesting& nesting;
    /// "read" or "write"
    std::string role;
};

/// How two racing accesses of one block stand in the innermost loop that holds both.
struct Iterations {
    /// Says which iteration each belongs to. Empty if there is no such loop, or the log does not tell.
    std::string sentence;
    /// "line 15" if a barrier stands between the two in the loop's body; so they are an iteration apart.
    std::string passedBarrier;
    bool isOneIteration = false;
};

[[nodiscard]] Iterations iterationsOf(const Trace& trace, const AccessInSource& a, const AccessInSource& b,
                                      bool isSameWarp);

} // namespace blockscope
