#pragma once

#include "gpu/analysis/order/stream_clock.h"
#include "gpu/device/shadow/shadow_plan.h"

#include <deque>

namespace blockscope {

/// Remembers the bytes that launches and copies used until the host has waited for them, and finds those on
/// which one conflicts with an earlier one that nothing puts before it.
class ConcurrentFootprints {
public:
    struct Operation {
        /// Into `Trace::launches`; empty for a transfer.
        std::optional<std::uint32_t> launch;
        /// The same for operations of one kernel, or transfers of one line, which give the same findings.
        std::uint32_t origin = 0;
    };
    struct Overlap {
        Operation earlier;
        IndexSet bytes;
    };

    /// With the newest operations of each stream that conflict, a few for each origin.
    [[nodiscard]] std::vector<Overlap> overlapsOf(BufferId buffer, const Footprint& footprint,
                                                  const StreamPlace& place, const StreamClock& clock) const;
    void add(BufferId buffer, Footprint footprint, const StreamPlace& place, const Operation& operation);
    void forget(BufferId buffer) { m_buffers.erase(buffer); }
    /// The host has waited for all operations with a lower number.
    void forgetBefore(std::uint32_t number);

private:
    struct Entry {
        std::uint32_t number = 0;
        Operation operation;
        Footprint footprint;
    };
    struct Users {
        /// Of all entries together, and perhaps of some that are gone.
        Footprint all;
        /// The oldest first.
        std::map<StreamId, std::deque<Entry>> streams;
    };

    std::map<BufferId, Users> m_buffers;
};

} // namespace blockscope
