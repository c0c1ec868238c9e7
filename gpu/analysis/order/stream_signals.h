#pragma once

#include "gpu/analysis/checks/finding_groups.h"
#include "gpu/analysis/order/launch_footprint.h"
#include "gpu/analysis/order/operations.h"

namespace blockscope {

/// Tells where flags and fences may order what streams and events do not. Launches are run one after
/// another, so the log cannot show whether one would have waited for the other. It errs towards "may".
///
/// For each operation in the order issued: `receive`, any questions about it, `send`.
class StreamSignals {
public:
    explicit StreamSignals(const Trace& trace);

    /// `footprint` is empty for a transfer.
    void receive(const Operation& operation, const StreamClock& clock, const LaunchFootprint& footprint);
    /// `later` is of the current operation.
    [[nodiscard]] bool mayOrder(AccessRef earlier, AccessRef later) const;
    void send(const LaunchFootprint& footprint);
    void clear();

private:
    /// An atomic or volatile write after a release, or a transfer that may set a flag.
    struct Signal {
        const StreamPlace* place = nullptr;
        /// The operation's events below this one may be before the signal.
        EventIndex end = 0;
        bool reachesHost = false;
    };
    /// Numbers of operations, rising.
    using ByStream = std::map<StreamId, std::vector<std::uint32_t>>;

    /// Marks the unordered signals in `extent` as received, and returns whether there are any.
    bool receiveFrom(BufferId buffer, ByteRange extent, bool isHost);
    void markReceived(const Signal& signal);
    void addSignal(BufferId buffer, ByteRange extent, const Signal& signal);
    /// True if the current operation follows one of `operations` that was issued after `earlier`.
    [[nodiscard]] bool followsOneAfter(const ByStream& operations, const StreamPlace& earlier) const;
    [[nodiscard]] bool mayHaveObserved(const Event& write, const StreamPlace& place, AccessRef later) const;

    const Trace& m_trace;
    /// False if no kernel has the instructions that sending, or receiving, takes.
    bool m_canRelease;
    bool m_canAcquire;
    std::vector<Signal> m_signals;
    /// So many of them are known to count as received.
    std::size_t m_signalsMarked = 0;
    /// Indexes into `m_signals`.
    std::map<BufferId, std::map<StreamId, RangeMap>> m_signalsAt;
    /// The newest of each stream that something may have received.
    std::map<StreamId, Signal> m_received;
    bool m_hasUnloggedSignals = false;
    ByStream m_receivers;
    /// The number of the last access in which host code may have received one.
    std::uint32_t m_hostReceiver = 0;
    /// The launches that read a buffer with atomic or volatile accesses.
    std::map<BufferId, ByStream> m_observers;

    Operation m_operation;
    StreamClock m_clock;
    /// Of the current operation: its atomic and volatile reads, and the first that may receive a signal.
    std::multimap<BufferId, Touch> m_observations;
    std::optional<EventIndex> m_firstReceipt;
};

} // namespace blockscope
