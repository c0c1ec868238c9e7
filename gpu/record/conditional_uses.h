#pragma once

#include "gpu/device/kernel.h"

namespace blockscope {

/// A `ptx::PossibleUse` of a logged load, with what shows that a thread has come to its user.
struct ConditionalUse {
    ptx::PossibleUse::Kind kind{};
    SiteId load{};
    /// As `Site::usedBytes` and `fieldBits`.
    std::uint32_t bytes = 0;
    std::uint64_t fieldBits = 0;
    /// A site that a thread reaches only by way of the user, if there is one. A store is its own.
    std::optional<SiteId> proof;
    /// Of the user.
    std::size_t basicBlock = 0;
    /// A loop may come to it several times for one load.
    bool mayRepeat = false;
};

/// Sites count from `firstSite`.
[[nodiscard]] std::vector<ConditionalUse> findConditionalUses(const Kernel& kernel, std::size_t firstSite);

} // namespace blockscope
