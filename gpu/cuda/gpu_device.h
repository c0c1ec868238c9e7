#pragma once

#include "gpu/device/device.h"

namespace blockscope {

struct GpuStatus {
    /// Empty if no GPU can be used.
    std::optional<DeviceInfo> device;
    /// The newest CUDA version that the driver supports, such as "13.0"; empty with no driver.
    std::string driverVersion;
    /// Without a device: why, and how to get one.
    std::string problem;
    std::string nextStep;
    /// The versions of the compilers whose PTX the driver would be given; empty where one is missing.
    std::string nvccVersion;
    std::string nvrtcVersion;
};

/// Asks the driver about the first GPU, once a process. It makes no context and never throws. Only
/// `Runner::gpu` tells whether the GPU can be used now.
[[nodiscard]] const GpuStatus& gpuStatus();

/// Opens the first GPU; keep it for later runs, since it holds the context and the compiled kernels.
/// Throws `Error` if there is none, or it does not run a test kernel. During a launch the process's standard
/// output is redirected, to capture what the kernel prints: a caller that writes there from another thread
/// must use a `dup` of it.
[[nodiscard]] std::unique_ptr<Device> openGpu();

} // namespace blockscope
