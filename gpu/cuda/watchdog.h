#pragma once

#include "gpu/cuda/gpu_context.h"
#include "gpu/cuda/log_protocol.h"

namespace blockscope::cuda {

struct Watched {
    /// `NotReady` if the kernel could not be stopped; otherwise success, or the kernel's fault.
    Status status = Status::Success;
    Stop stop;
};

/// Waits for the kernel that `context` has started, and tells it to stop when it makes no progress, fills
/// its log, runs out of time or is cancelled. A plain kernel cannot be told, so it is only waited for.
[[nodiscard]] Watched watch(const GpuContext& context, const LaunchRequest& request, const LogArguments& log,
                            const std::stop_token& stop);

} // namespace blockscope::cuda
