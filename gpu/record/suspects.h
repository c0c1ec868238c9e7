#pragma once

#include "gpu/device/device.h"
#include "gpu/trace/trace.h"

#include <functional>
#include <set>

namespace blockscope {

/// Makes the launch again, and logs up to so many events. Its answer is numbered as the trace is.
using Replay = std::function<LaunchResult(const LogFilter& filter, std::uint64_t mostEvents)>;

/// What the shadow check of one launch could not clear, numbered as the trace is.
struct Suspects {
    const ShadowResult& shadow;
    /// Bytes of global memory that it read before anything had written them.
    BufferBytes unwritten;
    /// By buffer that starts as garbage: the bytes that had been written before the launch.
    const BufferBytes& initialized;

    [[nodiscard]] bool isEmpty() const { return shadow.conflicts.empty() && unwritten.empty(); }
};

/// The part of a launch's log from which the analysis gets its races and uninitialized reads.
struct Evidence {
    std::vector<Event> events;
    /// As in `LaunchSummary`.
    bool logsEveryCase = true;
    std::string undecided;
    /// The buffers on which there is a finding.
    std::set<BufferId> buffers;
    /// The shadow word's rule knows all that orders the kernel's accesses, so each conflict is a race.
    bool conflictsAreRaces = false;
};

/// What to keep beyond the examples of the findings.
struct WantedDetail {
    /// Logged whole, if that takes no more than `mostWholeEvents`.
    IndexSet wholeBlocks;
    std::uint64_t mostWholeEvents = 0;
    /// A longer log of suspects is cut down to the examples.
    std::uint64_t mostSuspectEvents = 0;
    /// As in `LaunchOptions`.
    std::uint64_t replayEvents = 0;
    /// For all replays and their checks. What is not judged by then stays undecided.
    std::chrono::duration<double> time{};
};

/// Replays a launch with its suspects logged, and has the exact checker judge them: all at once where their
/// log is short enough, else first an example of each kind and then, part by part, the buffers that have no
/// finding yet. Throws `Cancelled`.
[[nodiscard]] Evidence judgeSuspects(const Trace& trace, const Launch& launch, const Kernel& kernel,
                                     const Suspects& suspects, const WantedDetail& wanted,
                                     const Replay& replay, const std::stop_token& stop);

} // namespace blockscope
