#pragma once

#include "gpu/device/kernel.h"
#include "gpu/device/shadow/shadow_plan.h"
#include "gpu/trace/trace.h"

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

/// For each site, the first load of shared memory whose unwritten part may have such a use. `watched` is null
/// if `events` have all writes, and else the bytes for which they do.
[[nodiscard]] std::vector<const Event*> findDoubtfulSharedReads(const Trace& trace, const Kernel& kernel,
                                                                std::size_t firstSite, const Launch& launch,
                                                                std::span<const Event> events,
                                                                const BufferBytes* watched = nullptr);

} // namespace blockscope
