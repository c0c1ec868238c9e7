#pragma once

#include "gpu/analysis/checks/finding_groups.h"
#include "gpu/analysis/order/operations.h"

#include <map>
#include <unordered_map>

namespace blockscope {

/// One access, as others may come to know of it.
struct Stamp {
    const Operation* operation = nullptr;
    AccessRef access;
    /// For a write to a flag: a number for that cell, and which of its writes this is. Else 0.
    std::uint32_t flag = 0;
    std::uint32_t write = 0;
};

/// Happens-before among launches, copies and host code that signal to each other through flags. Give it all
/// that they do in the order in which it happened: `enter`, any questions, `leave`.
///
/// The rules are those of `SyncOrder`. In addition the host and a launch order each other only through
/// fences, or releases and acquires, of system scope. Host code and copies release with each write, and
/// acquire with each read that may be a poll.
class OverlapOrder {
public:
    OverlapOrder(const Trace& trace, std::span<const Operation> operations);

    /// Call it before the first event of a launch, or before entering a transfer.
    void begin(const Operation& operation);
    void enter(const Operation& launch, EventIndex index);
    void enter(const Operation& transfer);
    /// True if `earlier`, of another operation, happens before what was entered.
    [[nodiscard]] bool orders(const Stamp& earlier) const { return isKnown(*m_known, earlier); }
    /// True if it would, if host threads ordered each other in ways that are not followed.
    [[nodiscard]] bool hostThreadsMayOrder(const Stamp& earlier) const;
    Stamp leave();

    /// True if the launch has a fence, a release or an acquire of system scope.
    [[nodiscard]] bool synchronizesWithHost(const Operation& launch) const {
        return m_withSystemScope.contains(launch.index);
    }

private:
    /// By the scope that they are good for.
    using ScopedClocks = std::array<Clock, 3>;
    struct ThreadClocks {
        Clock known;
        /// What its fences have made ready to publish, and what its reads have seen for a fence to acquire.
        ScopedClocks fenced;
        ScopedClocks seen;

        void join(const ThreadClocks& other);
    };
    /// The block or warp, and the barrier's number or the warp's mask.
    using BarrierName = std::tuple<std::uint64_t, EventKind, std::uint64_t>;
    struct Thread : ThreadClocks {
        std::optional<BarrierName> waitsIn;
    };
    struct BarrierPhase {
        ThreadClocks brought;
        std::vector<std::uint64_t> waiting;
        bool isOfWholeBlock = false;
    };
    /// A cell that something reads with an atomic or volatile access.
    struct Flag {
        std::uint32_t number = 0;
        std::uint32_t sizeBytes = 0;
        std::uint32_t writes = 0;
        std::uint64_t lastWriter = 0;
        /// What its release sequence holds for all who acquire at the device's scope, and at the system's.
        Clock forDevice;
        Clock forSystem;
        std::map<std::uint64_t, Clock> forBlocks;
        /// Host code wrote it, so only an acquire of system scope gets `forSystem`.
        bool isFromHost = false;
        /// A copy that reads it acquires. Any other races with its writer.
        bool isForCopies = false;
    };
    /// The block for shared memory or else 0, the buffer, and the offset.
    using Address = std::tuple<std::uint64_t, BufferId, std::int64_t>;

    [[nodiscard]] bool isKnown(const Clock& clock, const Stamp& earlier) const;
    [[nodiscard]] Clock endOfLast(StreamId stream, std::uint32_t below) const;
    [[nodiscard]] std::uint64_t blockKeyOf(const Operation& launch, ThreadId thread) const;
    template <typename Visit>
    void forEachFlagOf(const Transfer& transfer, Visit visit);
    void openBarrier(const BarrierName& name);
    void arrive(const Event& event);
    void applyFence(const Site& site);
    void applyAccess(const Event& event, Stamp& stamp);
    void observe(const Flag& flag, const Site& site);
    void publish(Flag& flag, const Site& site);
    [[nodiscard]] Clock snapshot() const;
    void leaveTransfer();

    const Trace& m_trace;
    std::set<std::uint32_t> m_withSystemScope;
    std::set<std::uint32_t> m_resumed;
    /// By stream and number: all that is before the operation's end, as far as it has come.
    std::map<StreamId, std::map<std::uint32_t, Clock>> m_ends;
    std::map<StreamId, std::map<std::uint32_t, const HostFunctionEnd*>> m_functions;
    /// By launch.
    std::unordered_map<std::uint32_t, Clock> m_starts;
    std::unordered_map<std::uint64_t, Thread> m_threads;
    std::map<BarrierName, BarrierPhase> m_barriers;
    std::map<Address, Flag> m_flags;
    Clock m_knownToHost;

    // Of what was entered.
    const Operation* m_operation = nullptr;
    EventIndex m_index = 0;
    std::uint64_t m_threadKey = 0;
    std::uint64_t m_blockKey = 0;
    Thread* m_thread = nullptr;
    Clock m_ofTransfer;
    const Clock* m_known = nullptr;
};

} // namespace blockscope
