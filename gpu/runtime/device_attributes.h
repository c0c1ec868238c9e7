#pragma once

#include "gpu/device/device_info.h"

namespace blockscope::runtime {

/// The value of a `cudaDeviceAttr`: the GPU's own, or what a device model implies. 0 for a feature that
/// programs cannot use here, or that a model does not describe.
[[nodiscard]] std::int32_t deviceAttribute(const DeviceInfo& device, std::int32_t attribute);

} // namespace blockscope::runtime
