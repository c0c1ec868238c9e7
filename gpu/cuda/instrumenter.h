#pragma once

#include "gpu/device/device.h"

namespace blockscope::cuda {

/// Which code a GPU runs for a kernel.
struct KernelForm {
    LaunchMode mode = LaunchMode::Plain;
    /// It heeds `LogArguments::jitterNs`.
    bool hasJitter = false;
    /// It heeds `ControlBlock::kPark`.
    bool maySuspend = false;
    /// Each site calls a function instead of holding its own check, which compiles many times faster.
    bool isOutlined = false;
    /// Needs `isOutlined`. Long code is cut into functions too, which the driver should compile one by one.
    bool isSplit = false;
    /// Of a thread, so that logging does not lower occupancy.
    std::optional<std::uint32_t> mostRegisters;

    auto operator<=>(const KernelForm&) const = default;
};

/// The form that suits `request`, with no limit on its registers.
[[nodiscard]] KernelForm formFor(const LaunchRequest& request);

/// Unless the mode is `Plain`, the kernel takes `LogArguments` after its own parameters, checks each access
/// before it makes it, and can be told to stop.
[[nodiscard]] std::string instrument(const Kernel& kernel, const KernelForm& form);

} // namespace blockscope::cuda
