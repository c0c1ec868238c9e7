#pragma once

#include "gpu/device/device.h"

namespace blockscope::cuda {

/// The PTX that a GPU runs for `kernel` in `mode`. Unless that is `Plain`, the kernel takes `LogArguments`
/// after its own parameters, checks each access before it makes it, and can be told to stop.
/// Only with `hasJitter` does it heed `LogArguments::jitterNs`. `mostRegisters` limits the registers of a
/// thread, so that logging does not lower occupancy. With `maySuspend` it heeds `ControlBlock::kPark`.
[[nodiscard]] std::string instrument(const Kernel& kernel, LaunchMode mode, bool hasJitter = false,
                                     std::optional<std::uint32_t> mostRegisters = {},
                                     bool maySuspend = false);

} // namespace blockscope::cuda
