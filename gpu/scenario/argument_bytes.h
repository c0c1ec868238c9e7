#pragma once

#include "gpu/device/device.h"
#include "gpu/ptx/syntax/module.h"

namespace blockscope {

using ArgumentValue = std::variant<DevicePointer, std::int64_t, double>;

/// `values` as the parameters of `kernel` hold them. Throws `Error`, which names `where`, if their number is
/// wrong or one does not fit its parameter.
[[nodiscard]] std::vector<Bytes>
argumentBytes(const ptx::Function& kernel, std::span<const ArgumentValue> values, const std::string& where);

} // namespace blockscope
