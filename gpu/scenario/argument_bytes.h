#pragma once

#include "gpu/device/device.h"
#include "gpu/ptx/syntax/module.h"
#include "gpu/scenario/scenario.h"

#include <functional>

namespace blockscope {

struct ArgumentAddresses {
    std::function<DevicePointer(const BufferArgument&)> ofBuffer;
    /// Of a copy of these bytes in device memory.
    std::function<DevicePointer(const Bytes&)> ofStruct;
};

/// The arguments of `plan` as the parameters of `kernel` hold them. Throws `Error` if their number is wrong
/// or one does not fit its parameter.
[[nodiscard]] std::vector<Bytes> argumentBytes(const ptx::Function& kernel, const LaunchPlan& plan,
                                               const NamedValues& values, const ArgumentAddresses& addresses);

} // namespace blockscope
