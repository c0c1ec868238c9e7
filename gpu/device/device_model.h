#pragma once

#include "gpu/device/device_info.h"

namespace blockscope {

/// The models inside the program. The first, `classroom`, is the default.
[[nodiscard]] const std::vector<DeviceInfo>& builtInDeviceModels();

/// `name` is a built-in model's id or the path of a .toml file. Throws `Error`, which lists the models.
[[nodiscard]] DeviceInfo loadDeviceModel(const std::string& name);

} // namespace blockscope
