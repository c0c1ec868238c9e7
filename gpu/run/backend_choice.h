#pragma once

#include "gpu/cuda/gpu_device.h"
#include "gpu/run/run_request.h"

namespace blockscope {

/// True for a scenario that is edited or in a folder. The PTX of the built-in ones suits every driver.
[[nodiscard]] bool hasOwnKernels(const RunRequest& request);

/// `gpu` with no device, and with the reason, if the GPU or its driver is too old for the code of `request`.
[[nodiscard]] GpuStatus gpuFor(const RunRequest& request, GpuStatus gpu);

/// Why `request` is simulated although it may use a GPU and the machine has a driver; empty otherwise.
[[nodiscard]] std::string whySimulated(const RunRequest& request, const GpuStatus& gpu);

/// The device that `request` runs on, given what the running machine has: `Runner::gpu`, or a server's hello.
/// Throws `Error` if its options contradict each other, or it needs a GPU and there is none.
[[nodiscard]] DeviceInfo chooseDevice(const RunRequest& request, const GpuStatus& machine);

/// False if `request` goes to the simulator whatever the machine has, so that the driver need not be asked.
[[nodiscard]] bool mayUseGpu(const RunRequest& request);

} // namespace blockscope
