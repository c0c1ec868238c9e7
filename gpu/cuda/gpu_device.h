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
};

/// Asks the driver about the first GPU, once a process. It makes no context and never throws.
[[nodiscard]] const GpuStatus& gpuStatus();

/// Opens the first GPU; keep it for later runs, since it holds the context and the compiled kernels.
/// Throws `Error` if there is none. During a launch the process's standard output is redirected, to
/// capture what the kernel prints: a caller that writes there from another thread must use a `dup` of it.
[[nodiscard]] std::unique_ptr<Device> openGpu();

} // namespace blockscope
