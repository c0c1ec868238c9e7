#pragma once

#include "gpu/runtime/client/wire.h"
#include "gpu/trace/stream_place.h"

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
    [[nodiscard]] std::uint32_t issuedCount() const { return m_issued; }

    void record(wire::Event event, wire::Stream stream);
    void makeWait(wire::Stream stream, wire::Event event);
    [[nodiscard]] float elapsedMs(wire::Event start, wire::Event end);
    /// True once the host has waited for all that the event stands behind.
    [[nodiscard]] bool hasHappened(wire::Event event);

    void waitForDevice();
    void waitFor(wire::Stream stream);
    void waitFor(wire::Event event);
    /// True once the host has waited for that operation.
    [[nodiscard]] bool hasEnded(const StreamPlace& place) const {
        return place.number < m_host.below(place.stream);
    }

private:
    /// A set of operations: all below `settled`, and of each stream those below its mark.
    struct Done {
        std::uint32_t settled = 0;
        std::map<StreamId, std::uint32_t> marks;

        [[nodiscard]] std::uint32_t below(StreamId stream) const;
        void join(const Done& other);
    };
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
    [[nodiscard]] StreamPlace placeAfter(Done& done, StreamId stream);
    void settle(Done& done) const;
    void hostWaitsFor(const Done& done);

    std::map<wire::Stream, Stream> m_streams{{wire::Stream{}, {}}};
    std::map<wire::Event, Event> m_events;
    /// By stream: the numbers of its operations, for those that have any which the host has not waited for.
    std::map<StreamId, std::vector<std::uint32_t>> m_pending;
    /// All that was put in blocking streams, for which the default stream waits.
    Done m_blocking;
    Done m_host;
    std::uint32_t m_issued = 0;
    std::uint32_t m_streamsMade = 0;
    std::uint64_t m_eventsMade = 0;
};

} // namespace blockscope::runtime
