#pragma once

#include "gpu/trace/trace.h"

#include <unordered_map>

// What can still be said where a log leaves events out: a sparse one, or one of version 2 with only some
// blocks.

namespace blockscope {

/// True if some of the launch's blocks ran without being either logged or summarized.
[[nodiscard]] bool hasUnloggedBlocks(const Trace& trace, const Launch& launch);
/// False if it may have written memory that the log says nothing of, or was cut short before it could.
[[nodiscard]] bool logsEveryWrite(const Trace& trace, const Launch& launch);
/// True if the event has its place in the order of its launch, as `SyncOrder` needs it.
[[nodiscard]] bool isInOrder(const Trace& trace, const Launch& launch, const Event& event);
/// False for the few events that an unlogged block leaves: bad accesses, traps and stopped threads.
[[nodiscard]] bool isLogged(const Trace& trace, const Launch& launch, ThreadId thread);

/// Tells which pairs of one launch a release/acquire sequence through unlogged blocks may order. Both ends of
/// such a release sequence are in the log. Feed it the launch's events in log order.
class UnloggedRelays {
public:
    UnloggedRelays(const Trace& trace, const Launch& launch) : m_trace(trace), m_launch(launch) {}

    void note(EventIndex index);
    /// `later` has not been noted yet.
    [[nodiscard]] bool mayOrder(EventIndex earlier, EventIndex later) const;

private:
    /// A block's latest steps of device scope, each as its index plus 1.
    struct Ends {
        EventIndex fenced = 0;
        EventIndex released = 0;
        EventIndex observed = 0;
        EventIndex acquired = 0;
    };

    [[nodiscard]] bool reachesOtherBlocks(const Event& event) const;
    [[nodiscard]] Ends endsOf(const Event& event) const;

    const Trace& m_trace;
    const Launch& m_launch;
    std::unordered_map<BlockId, Ends> m_ends;
};

} // namespace blockscope
