#pragma once

#include "gpu/device/device.h"
#include "gpu/runtime/stream_order.h"
#include "gpu/trace/trace.h"

#include <set>
#include <utility>

namespace blockscope::runtime {

/// Keeps host code out of the pages of managed and pinned memory that the device writes, and from writing
/// those that it reads, until the host has waited for it. Work is done as it is issued, so a missing wait
/// would otherwise go unseen. A page is closed only if all of its bytes are used, so that any fault in it is
/// a race.
class PageGuards {
public:
    explicit PageGuards(const StreamOrder& order) : m_order(order) {}

    /// Makes a buffer one that is guarded.
    void watch(BufferId buffer, wire::Range addresses) { m_watched[buffer].addresses = addresses; }
    void forget(BufferId buffer) { m_watched.erase(buffer); }

    void closeAfter(const Trace& trace, const Launch& launch, const Kernel& kernel,
                    const std::map<BufferId, Footprint>& footprints);
    void closeAfter(const Transfer& transfer);
    /// Opens what the host has waited for.
    void openEnded();
    /// If the page at `offsetBytes` is closed, opens all of its buffer. True if that byte of the buffer was
    /// closed.
    bool openAfterFault(BufferId buffer, std::uint64_t offsetBytes);

    /// The buffers in which pages were closed or opened since the last call.
    [[nodiscard]] std::set<BufferId> takeChanged() { return std::exchange(m_changed, {}); }
    /// Appends the closed pages of a buffer, in the order in which the program must protect them.
    void addProtections(BufferId buffer, std::vector<wire::Guard>& guards) const;

private:
    struct Closed {
        StreamPlace user;
        /// What is left to host code.
        wire::Guard::Access access = wire::Guard::Access::None;
        /// Offsets into the buffer, at page boundaries.
        std::uint64_t begin = 0;
        std::uint64_t end = 0;
    };
    struct Watched {
        wire::Range addresses;
        std::vector<Closed> closed;
    };

    /// Closes the pages that lie wholly between the two offsets of `bytes`.
    void close(BufferId buffer, Closed bytes);

    const StreamOrder& m_order;
    std::map<BufferId, Watched> m_watched;
    /// Those that have closed pages, and those whose pages have changed.
    std::set<BufferId> m_guarded;
    std::set<BufferId> m_changed;
};

} // namespace blockscope::runtime
