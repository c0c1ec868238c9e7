#pragma once

#include "gpu/device/kernel.h"
#include "gpu/device/shadow/shadow_plan.h"
#include "gpu/trace/trace.h"

namespace blockscope {

/// Tells from the counts of accesses where a bit-field may be read that was never set. The analysis finds
/// such a read only in global memory, in whole logs, and if its use is certain.
class UnsetBitFields {
public:
    explicit UnsetBitFields(const Trace& trace) : m_trace(trace) {}

    /// Returns a load that the analysis cannot judge. `initialized` is what was written before the launch.
    [[nodiscard]] std::optional<SourcePosition> noteLaunch(const Kernel& kernel, std::size_t firstSite,
                                                           const Launch& launch,
                                                           std::span<const Event> events,
                                                           const std::map<BufferId, Footprint>& footprints,
                                                           const BufferBytes& initialized);
    /// Call it when a copy or a memset writes the buffer.
    void forget(BufferId buffer) { m_buffers.erase(buffer); }

private:
    /// Accesses by site.
    using Counts = std::map<SiteId, std::uint64_t>;
    /// The words of a buffer whose first write was to a bit-field.
    struct Words {
        std::uint64_t count = 0;
        /// Those that some word may lack.
        std::uint64_t unsetBits = 0;
        bool isInWholeLogs = true;
    };

    /// `footprint` is null for shared memory.
    void noteStores(BufferId buffer, const Counts& counts, const Footprint* footprint, bool readsUnwritten);

    const Trace& m_trace;
    std::map<BufferId, Words> m_buffers;
};

} // namespace blockscope
