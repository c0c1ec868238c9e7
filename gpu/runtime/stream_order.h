#pragma once

#include "gpu/analysis/order/stream_clock.h"
#include "gpu/runtime/client/wire.h"

#include <chrono>
#include <map>
#include <optional>

namespace blockscope::runtime {

/// A program's streams and events, and the order that they and the host's waits give its operations.
/// All host threads count as one. A call with a handle that does not exist throws `CallFailure`.
class StreamOrder {
public:
    [[nodiscard]] wire::Stream createStream(const wire::CreateStream& description);
    [[nodiscard]] wire::CreateStream describe(wire::Stream stream);
    void destroy(wire::Stream stream);
    [[nodiscard]] wire::Event createEvent(bool isTimed);
    void destroy(wire::Event event);
    /// Waits for the device, and destroys the events and the streams that the program made.
    void reset();

    /// Places the next launch or transfer.
    [[nodiscard]] StreamPlace issue(wire::Stream stream);
    /// Places an access by host code.
    [[nodiscard]] StreamPlace issueOnHost();
    [[nodiscard]] std::uint32_t issuedCount() const {
        return m_issued - static_cast<std::uint32_t>(m_joins.size());
    }
    /// For `ProgramRun::joins`.
    [[nodiscard]] const std::vector<StreamPlace>& joins() const { return m_joins; }

    void record(wire::Event event, wire::Stream stream);
    void makeWait(wire::Stream stream, wire::Event event);
    /// See `wire::JoinStreams`.
    void joinStreams();
    [[nodiscard]] float elapsedMs(wire::Event start, wire::Event end);
    /// True once the host has waited for all that was issued before the event in its stream.
    [[nodiscard]] bool hasHappened(wire::Event event);

    void waitForDevice();
    void waitFor(wire::Stream stream);
    void waitFor(wire::Event event);
    /// True once the host has waited for that operation.
    [[nodiscard]] bool hasEnded(const StreamPlace& place) const { return m_hostClock.follows(place); }
    /// What an operation that was placed follows.
    [[nodiscard]] const StreamClock& clockOf(const StreamPlace& place) const {
        return m_clocks.at(place.number);
    }

private:
    /// A set of operations, as a few marks of which none implies another.
    using Done = std::vector<StreamMark>;
    struct Stream {
        wire::CreateStream description{};
        /// What its next operation waits for.
        Done done;
    };
    struct Event {
        bool isTimed = true;
        Done done;
        std::optional<std::chrono::steady_clock::time_point> time;
    };

    Stream& streamOf(wire::Stream stream);
    Event& eventOf(wire::Event event);
    /// What the stream's next operation waits for, with what the host and the default stream add to it.
    Done& frontOf(wire::Stream stream);
    void addToStream(wire::Stream stream, const Done& done);
    void merge(Done& done, const Done& more);
    [[nodiscard]] StreamPlace placeAfter(Done done, StreamId stream, bool isOperation);
    void hostWaitsFor(const Done& done);

    std::map<wire::Stream, Stream> m_streams{{wire::Stream{}, {}}};
    std::map<wire::Event, Event> m_events;
    StreamClocks m_clocks;
    std::vector<StreamPlace> m_joins;
    /// All that was put in blocking streams, for which the default stream waits.
    Done m_blocking;
    /// What the last `joinStreams` put before every stream, and what streams had when they were destroyed
    /// since.
    Done m_joined;
    Done m_ofDestroyed;
    /// What the host has waited for, as marks and in full.
    Done m_host;
    StreamClock m_hostClock;
    std::uint32_t m_issued = 0;
    std::uint32_t m_streamsMade = 0;
    std::uint64_t m_eventsMade = 0;
};

} // namespace blockscope::runtime
