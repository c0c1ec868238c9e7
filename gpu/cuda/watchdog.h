#pragma once

#include "gpu/cuda/gpu_context.h"
#include "gpu/cuda/log_protocol.h"

namespace blockscope::cuda {

struct Watched {
    /// `NotReady` if the kernel could not be stopped; otherwise success, or the kernel's fault.
    Status status = Status::Success;
    Stop stop;
    /// Unless this is `None`, its threads are parked, and `stop.cursor` counts their records.
    Suspension suspension = Suspension::None;
};

/// Waits for the kernel that `context` has started, and tells it to stop when it makes no progress, fills
/// its log, runs out of time or is cancelled. A plain kernel cannot be told, so it is only waited for.
/// Given a `patience`, it parks a kernel that has logged nothing for so long, or that waits busily.
[[nodiscard]] Watched watch(const GpuContext& context, const LaunchRequest& request, const LogArguments& log,
                            const std::stop_token& stop,
                            std::optional<std::chrono::microseconds> patience = {});

/// Lets a parked kernel go on.
void unpark(const GpuContext& context, const LogArguments& log);
/// Ends a parked kernel. Returns `NotReady` if it stays.
[[nodiscard]] Status dismiss(const GpuContext& context, const LogArguments& log);

} // namespace blockscope::cuda
