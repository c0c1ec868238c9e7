#pragma once

#include "gpu/record/recorder.h"
#include "gpu/runtime/call_failure.h"
#include "gpu/runtime/stream_order.h"

namespace blockscope::runtime {

/// The work of a program that has not ended: launches that are suspended, host functions, and all that these
/// hold up. Any other work is carried out as it is issued.
///
/// One thing runs at a time, so the trace has one order of all accesses. A suspended launch goes on when a
/// cell that it polls has been written, or when the host waits or polls.
class StreamQueues {
public:
    /// Runs a suspended launch as `Recorder::resume` does, and calls `noteRun`.
    using Resume = std::function<void(std::uint32_t launch, std::optional<std::uint32_t> patience)>;

    StreamQueues(StreamOrder& order, Resume resume) : m_order(order), m_resume(std::move(resume)) {}

    [[nodiscard]] bool isEmpty() const { return m_queues.empty(); }
    /// True if it follows work that has not ended.
    [[nodiscard]] bool holdsUp(const StreamClock& clock) const;
    [[nodiscard]] bool holdsUp(const StreamPlace& place) const {
        return !isEmpty() && holdsUp(m_order.clockOf(place));
    }
    /// Fails the call as not ready if a wait for the stream or event would be held up.
    template <typename Awaited>
    void requireEnded(Awaited awaited) {
        if (!isEmpty() && holdsUp(m_order.clockOf(awaited)))
            throw CallFailure(wire::Status::NotReady, "");
    }
    /// Carries out a launch, a copy or a free once nothing holds it up.
    void add(const StreamPlace& place, std::function<void()> carryOut);
    /// True from when work is suspended or held up until the host has waited for it.
    [[nodiscard]] bool overlapsHost();

    void addHostFunction(const StreamPlace& place, wire::Address function);
    /// The oldest that nothing holds up, if any.
    [[nodiscard]] std::optional<std::pair<wire::Address, StreamPlace>> beginHostFunction();
    /// Returns its place.
    std::optional<StreamPlace> endHostFunction();

    /// Call it each time that a launch has run.
    void noteRun(std::uint32_t launch, const StreamPlace& place, const LaunchEffects& effects);
    void noteWrite(BufferId buffer, IndexSet::Range bytes);
    /// True if a suspended launch has polled one of these bytes.
    [[nodiscard]] bool isPolled(BufferId buffer, IndexSet::Range bytes) const;

    /// Runs what can go on, though not for ever.
    void advance();
    /// The same after each suspended launch that is not proved stuck has had a turn, longer than its last.
    void nudge(bool isPatient);
    /// True if launches are suspended, and nothing but host code outside host functions can end that.
    [[nodiscard]] bool isStuck() const;
    [[nodiscard]] bool hasLaunchThatMayGoOn() const;
    [[nodiscard]] std::vector<std::uint32_t> suspendedLaunches() const;
    /// Forgets all but the host functions.
    void dropDeviceWork();

private:
    struct Work {
        StreamPlace place;
        /// Until it starts.
        std::function<void()> carryOut;
        wire::Address hostFunction = 0;
        /// Once it is suspended.
        std::optional<std::uint32_t> launch;
        BufferBytes polled;
        bool isAwake = false;
        bool isStuck = false;
        /// Since it last wrote, or was woken.
        std::uint32_t idleTurns = 0;
    };

    template <typename Test>
    [[nodiscard]] Work* oldestFront(Test test);
    void removeFront(StreamId stream);
    void noteOverlap(const StreamPlace& place);

    StreamOrder& m_order;
    Resume m_resume;
    /// None is empty, and only a front can have started.
    std::map<StreamId, std::deque<Work>> m_queues;
    /// By stream: the last work that was suspended or held up.
    std::map<StreamId, StreamPlace> m_overlapping;
    std::optional<StreamPlace> m_runningFunction;
};

} // namespace blockscope::runtime
