#pragma once

#include "gpu/analysis/barrier_phases.h"
#include "gpu/analysis/clock.h"
#include "gpu/trace/trace.h"

#include <map>
#include <unordered_map>

namespace blockscope {

/// Why one event is before another.
enum class Precedence : std::uint8_t {
    None,
    /// An atomic or volatile read saw it. So is the start of its chain, but nothing else that came before it.
    Observed,
    /// Program order and synchronization put it there, and with it everything that is before it.
    Synchronized,
};

/// Happens-before within one launch, from program order, barriers and release/acquire chains; never from
/// timestamps. Feed it the launch's events in log order: `enter`, any questions about that event, `leave`.
///
/// An event's index serves as its thread's time. One number per block settles everything that whole-block
/// barriers order, so clocks stay empty unless a kernel uses chains, warp syncs or counted barriers.
class SyncOrder {
public:
    SyncOrder(const Trace& trace, const Launch& launch);

    /// If this event shows that a block barrier has opened, returns the arrivals at that barrier.
    std::vector<EventIndex> enter(EventIndex index);
    /// Why `earlier`, which comes before the entered event in the log, happens before it.
    [[nodiscard]] Precedence precedenceOf(EventIndex earlier) const;
    /// The same for every thread of the entered event's block, from its last whole-block barrier on.
    [[nodiscard]] Precedence precedenceForBlock(EventIndex earlier) const;
    [[nodiscard]] bool orders(EventIndex earlier) const { return precedenceOf(earlier) != Precedence::None; }
    /// True if the entered atomic will join the chain of `earlier`, an atomic on the same bytes.
    [[nodiscard]] bool extendsChainOf(EventIndex earlier) const;
    void leave();

    /// Of the entered event.
    [[nodiscard]] BlockId block() const { return m_blockId; }
    /// True if the entered event ends the last thread of its block.
    [[nodiscard]] bool endsBlock() const;

private:
    /// Clocks by the scope that they are good for. What is good for the device is good for the block.
    struct Scoped {
        Clock block;
        Clock device;
    };
    struct Knowledge {
        /// What happens before the thread's next event.
        Clock known;
        /// The writes that it has observed since its last snapshot. Kept apart, they leave `known` its stamp.
        Clock observed;
        /// What its fences have made ready for a later atomic or volatile write to publish.
        Scoped fenced;
        /// What its atomic and volatile reads have seen, for a later fence to acquire.
        Scoped seen;

        void join(const Knowledge& other);
    };
    struct Meeting {
        std::vector<EventIndex> arrivals;
        Knowledge brought;
    };
    struct BlockState {
        /// The block's events before this index happen before all of its later ones.
        EventIndex barrierEnd = 0;
        /// What all its threads knew after that barrier.
        Clock known;
        std::uint32_t endedThreads = 0;
        /// By thread: the barrier or warp sync that it waits in, or its end, or `kNoEvent`.
        std::vector<EventIndex> stoppedAt;
        /// By thread; empty until one needs it.
        std::vector<Knowledge> threads;
        /// By the barrier's number.
        std::map<std::uint64_t, BarrierPhases> barriers;
        /// By thread: the phase of its last arrival at a barrier.
        std::vector<EventIndex> phaseOf;
        /// By phase, until it opens.
        std::map<EventIndex, Meeting> meetings;
    };
    /// An atomic or volatile write, and the read-modify-writes of the same bytes that have followed it.
    struct Chain {
        std::int32_t sizeBytes = 0;
        EventIndex first = 0;
        EventIndex last = 0;
        Clock forDevice;
        std::map<BlockId, Clock> forBlock;
    };

    /// The buffer, the block for shared memory, and the offset.
    using Address = std::tuple<BufferId, BlockId, std::int32_t>;

    [[nodiscard]] Precedence precedenceBy(const Clock& known, EventIndex earlier) const;
    [[nodiscard]] bool hasObserved(const Clock& clock, EventIndex earlier) const;
    [[nodiscard]] Address addressOf(const Event& access) const;
    Knowledge& knowledgeOf(std::uint32_t thread);
    /// All that happens before the entered event, and that event, in a form that other threads can take over.
    Clock snapshot();
    void arriveAtBarrier(const Event& arrival);
    std::vector<EventIndex> openBarrier(const Event& arrival);
    void bringEndedLanes(Meeting& meeting);
    void openWarpSync(const Event& arrival);
    void applyFence(const Site& site);
    void applyAccess(const Event& event, const Site& site);
    void observe(const Chain& chain, const Site& site);
    void publish(Chain& chain, const Site& site);

    const Trace& m_trace;
    const Launch& m_launch;
    std::uint32_t m_threadsPerBlock;
    std::unordered_map<BlockId, BlockState> m_blocks;
    /// No two overlap.
    std::map<Address, Chain> m_chains;
    /// The first write of the chain that each atomic or volatile write belongs to; empty until there is one.
    std::vector<EventIndex> m_chainOf;
    /// False if no read in the launch could tell which write it saw.
    bool m_tracksChains;

    EventIndex m_index = 0;
    ThreadId m_thread{};
    BlockId m_blockId{};
    std::uint32_t m_indexInBlock = 0;
    BlockState* m_block = nullptr;
};

} // namespace blockscope
