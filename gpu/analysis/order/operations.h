#pragma once

#include "gpu/analysis/order/stream_clock.h"
#include "gpu/trace/trace.h"

#include <memory>

namespace blockscope {

/// A launch, or a transfer that moved something.
struct Operation {
    /// Null for a launch.
    const Transfer* transfer = nullptr;
    /// Into `Trace::launches` or `ProgramRun::transfers`.
    std::uint32_t index = 0;
    /// Null in a scenario. Never null if another operation is concurrent with it.
    const StreamPlace* place = nullptr;
    /// What ends before it starts. Null if `place` is.
    std::shared_ptr<const StreamClock> clock;
    /// Two operations are concurrent if nothing orders them.
    bool hasEarlierConcurrent = false;
    /// May be set without need, between two others that are concurrent.
    bool hasLaterConcurrent = false;
    /// Neither it nor any later operation is concurrent with an earlier one.
    bool startsAfresh = true;

    [[nodiscard]] bool isHostCode() const { return transfer != nullptr && transfer->call.empty(); }
};

/// True if some host thread waited for `earlier` before `later` was issued, and may have told the others in a
/// way that is not followed.
[[nodiscard]] bool anyThreadWaitedBetween(const Trace& trace, const StreamPlace& earlier,
                                          const StreamPlace& later);

/// In the order in which they started.
[[nodiscard]] std::vector<Operation> operationsOf(const Trace& trace);

/// The host function whose code has that place, or null.
[[nodiscard]] const HostFunctionEnd* hostFunctionAround(const Trace& trace, const StreamPlace& place);

} // namespace blockscope
