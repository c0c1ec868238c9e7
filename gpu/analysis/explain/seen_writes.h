#pragma once

#include "gpu/analysis/explain/provenance.h"

#include <map>

namespace blockscope {

/// Tells which write a read got its value from.
class SeenWrites {
public:
    /// Throws `Cancelled`.
    SeenWrites(const Trace& trace, const std::stop_token& stop);

    [[nodiscard]] SeenWrite seenBy(CellEvent read) const;

private:
    struct Write {
        /// 0 in global memory.
        BlockId block{};
        std::uint32_t cell = 0;
        EventIndex event = kNoEvent;

        auto operator<=>(const Write&) const = default; // NOLINT(modernize-use-nullptr): the 0 is implicit
    };
    using Writes = std::span<const Write>;
    class Question;

    const Trace& m_trace;
    /// By buffer, sorted.
    std::vector<std::vector<Write>> m_writes;
    /// By buffer: the host's writes, in the order issued.
    std::map<BufferId, std::vector<const Transfer*>> m_transfers;
    /// On a GPU, by event: how many whole-block barriers its thread had passed.
    std::vector<std::uint32_t> m_epochs;
    /// By buffer: the first launch that wrote more of it than its log shows.
    std::vector<std::uint32_t> m_firstPartialLaunch;
};

} // namespace blockscope
