#pragma once

#include "gpu/cuda/gpu_device.h"
#include "gpu/run/run_request.h"

namespace blockscope {

/// The device that `request` runs on, given what the running machine has: `gpuStatus()`, or a server's hello.
/// Throws `Error` if its options contradict each other, or it needs a GPU and there is none.
[[nodiscard]] DeviceInfo chooseDevice(const RunRequest& request, const GpuStatus& gpu);

/// False if `request` goes to the simulator whatever the machine has, so that the driver need not be asked.
[[nodiscard]] bool mayUseGpu(const RunRequest& request);

} // namespace blockscope
