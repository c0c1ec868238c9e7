#pragma once

#include "gpu/analysis/checks/finding_groups.h"
#include "gpu/analysis/order/launch_footprint.h"
#include "gpu/analysis/order/operation_lists.h"

namespace blockscope {

/// Tells where flags and fences may order what streams and events do not. It goes by outlines, and errs
/// towards "may". `OverlapOrder` then decides, if the log has all accesses.
///
/// For each operation in the order issued: `receive`, any questions about it, `send`.
class StreamSignals {
public:
    StreamSignals(const Trace& trace, OperationLists& lists);

    /// `footprint` is empty for a transfer.
    void receive(const Operation& operation, const LaunchFootprint& footprint);
    /// `later` is of the current operation.
    [[nodiscard]] bool mayOrder(AccessRef earlier, AccessRef later) const;
    void send(const LaunchFootprint& footprint);
    void clear();

private:
    /// An atomic or volatile write after a release, or a transfer that may set a flag.
    struct Signal {
        const Operation* operation = nullptr;
        /// The operation's events below this one may be before the signal.
        EventIndex end = 0;
    };
    /// By rising number.
    using Places = std::vector<const StreamPlace*>;
    /// The signals in one buffer.
    struct Flags {
        std::vector<Signal> signals;
        /// So many of them count as received, whatever was read.
        std::size_t receivedCount = 0;
        /// Lists of indexes into `signals`: of all, and of those that host code can receive.
        RangeMap lists;
        RangeMap listsForHost;
    };

    /// Marks the concurrent signals in `extent` as received, and returns whether there are any.
    bool receiveFrom(BufferId buffer, ByteRange extent, bool isHost);
    void markReceived(const Signal& signal);
    void markAllReceived(Flags& flags);
    void addSignal(BufferId buffer, ByteRange extent, EventIndex end, bool reachesHost);
    /// True if the current operation follows one of `operations` that was issued after `earlier`.
    [[nodiscard]] bool followsOneAfter(const Places& operations, const StreamPlace& earlier) const;
    [[nodiscard]] bool mayHaveObserved(const Event& write, const StreamPlace& place, AccessRef later) const;

    const Trace& m_trace;
    OperationLists& m_lists;
    /// False if no kernel has the instructions that sending, or receiving, takes.
    bool m_canRelease;
    bool m_canAcquire;
    std::map<BufferId, Flags> m_flags;
    /// By the number of its operation, the last `Signal::end` that something may have received.
    std::map<std::uint32_t, EventIndex> m_received;
    /// All that those operations follow.
    StreamClock m_beforeReceived;
    bool m_hasUnloggedSignals = false;
    Places m_receivers;
    /// The number of the last access in which host code may have received one.
    std::uint32_t m_hostReceiver = 0;
    /// The launches that read a buffer with atomic or volatile accesses.
    std::map<BufferId, Places> m_observers;

    const Operation* m_operation = nullptr;
    /// Of the current operation: its atomic and volatile reads, and the first that may receive a signal.
    std::multimap<BufferId, Touch> m_observations;
    std::optional<EventIndex> m_firstReceipt;
};

} // namespace blockscope
