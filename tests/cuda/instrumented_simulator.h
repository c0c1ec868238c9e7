#pragma once

#include "gpu/device/device.h"

namespace blockscope {

/// A device that logs the way a GPU does, with no GPU: it runs the instrumented PTX as a plain kernel in the
/// simulator, and returns the log that this kernel writes. Where `ptxas` is found, each kernel must assemble.
[[nodiscard]] std::unique_ptr<Device> makeInstrumentedSimulator(const DeviceInfo& model,
                                                                bool alwaysOutlines = false);

} // namespace blockscope
