#pragma once

#include "gpu/device/device.h"

namespace blockscope {

/// Why `device` cannot make this launch, as a clause that names the limit; empty if it can.
[[nodiscard]] std::optional<std::string> findBrokenLimit(Device& device, const LaunchRequest& request);

} // namespace blockscope
