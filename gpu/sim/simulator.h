#pragma once

#include "gpu/device/device.h"

namespace blockscope {

/// A device that executes PTX on the CPU, within the limits of `model`. One seed gives one trace.
[[nodiscard]] std::unique_ptr<Device> makeSimulator(DeviceInfo model);

} // namespace blockscope
