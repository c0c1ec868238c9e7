#include "gpu/runtime/stream_order.h"

#include "gpu/runtime/call_failure.h"
#include "gpu/support/enum_names.h"

#include <limits>
#include <utility>

namespace blockscope::runtime {
namespace {

constexpr std::uint32_t kNonBlockingFlag = 1;
constexpr StreamId kHostStream{std::numeric_limits<std::uint32_t>::max()};
/// A handle is a stream's id times this, since CUDA keeps the smallest values for its default streams.
constexpr std::uint64_t kHandleStep = 16;
/// More marks than this become a join.
constexpr std::size_t kMostMarks = 8;

StreamMark markOf(const StreamPlace& place) {
    return {place.stream, place.number + 1};
}

} // namespace

StreamOrder::Stream& StreamOrder::streamOf(wire::Stream stream) {
    const auto found = m_streams.find(stream);
    if (found == m_streams.end())
        throw CallFailure(wire::Status::InvalidResourceHandle,
                          "the stream was never created, or is destroyed");
    return found->second;
}

StreamOrder::Event& StreamOrder::eventOf(wire::Event event) {
    const auto found = m_events.find(event);
    if (found == m_events.end())
        throw CallFailure(wire::Status::InvalidResourceHandle,
                          "the event was never created, or is destroyed");
    return found->second;
}

wire::Stream StreamOrder::createStream(const wire::CreateStream& description) {
    if (description.flags > kNonBlockingFlag)
        throw CallFailure(wire::Status::InvalidValue, "the flags are not a stream's");
    const wire::Stream handle{++m_streamsMade * kHandleStep};
    m_streams[handle].description = description;
    return handle;
}

wire::CreateStream StreamOrder::describe(wire::Stream stream) {
    return streamOf(stream).description;
}

void StreamOrder::destroy(wire::Stream stream) {
    if (stream == wire::Stream{})
        throw CallFailure(wire::Status::InvalidResourceHandle, "the default stream cannot be destroyed");
    std::ranges::copy(streamOf(stream).done, std::back_inserter(m_ofDestroyed));
    m_streams.erase(stream);
}

wire::Event StreamOrder::createEvent(bool isTimed) {
    const wire::Event handle{++m_eventsMade * kHandleStep};
    m_events[handle].isTimed = isTimed;
    return handle;
}

void StreamOrder::destroy(wire::Event event) {
    eventOf(event);
    m_events.erase(event);
}

void StreamOrder::reset() {
    waitForDevice();
    std::erase_if(m_streams, [](const auto& each) {
        return each.first != wire::Stream{} && !each.second.description.isPerThread;
    });
    m_events.clear();
}

void StreamOrder::merge(Done& done, const Done& more) {
    const auto implies = [this](const StreamMark& a, const StreamMark& b) {
        return a.stream == b.stream ? a.below >= b.below
                                    : a.below > b.below && m_clocks.at(a.below - 1).holds(b);
    };
    for (const StreamMark& mark : more) {
        if (std::ranges::any_of(done, [&](const StreamMark& other) { return implies(other, mark); }))
            continue;
        std::erase_if(done, [&](const StreamMark& other) { return implies(mark, other); });
        done.push_back(mark);
    }
    std::erase_if(done, [this](const StreamMark& mark) { return mark.below <= m_hostClock.settled(); });
    if (done.size() > kMostMarks) {
        const auto stream = static_cast<StreamId>(indexOf(kHostStream) - 1 - m_joins.size());
        done = {markOf(m_joins.emplace_back(placeAfter(done, stream, false)))};
    }
}

StreamOrder::Done& StreamOrder::frontOf(wire::Stream stream) {
    Stream& found = streamOf(stream);
    merge(found.done, m_host);
    merge(found.done, m_joined);
    if (stream == wire::Stream{})
        merge(found.done, m_blocking);
    else if (found.description.flags != kNonBlockingFlag)
        merge(found.done, streamOf({}).done);
    return found.done;
}

void StreamOrder::addToStream(wire::Stream stream, const Done& done) {
    Done& front = frontOf(stream);
    merge(front, done);
    if (streamOf(stream).description.flags != kNonBlockingFlag)
        merge(m_blocking, front);
}

StreamPlace StreamOrder::placeAfter(Done done, StreamId stream, bool isOperation) {
    StreamPlace place{stream, m_issued++, m_hostClock.settled(), std::move(done)};
    m_clocks.add(place, isOperation);
    return place;
}

StreamPlace StreamOrder::issue(wire::Stream stream) {
    StreamPlace place =
        placeAfter(frontOf(stream), static_cast<StreamId>(indexOf(stream) / kHandleStep), true);
    Stream& found = streamOf(stream);
    found.done = {markOf(place)};
    if (found.description.flags != kNonBlockingFlag)
        merge(m_blocking, found.done);
    return place;
}

StreamPlace StreamOrder::issueOnHost() {
    StreamPlace place = placeAfter(m_host, kHostStream, false);
    hostWaitsFor({markOf(place)});
    return place;
}

void StreamOrder::record(wire::Event event, wire::Stream stream) {
    Event& recorded = eventOf(event);
    recorded.done = frontOf(stream);
    recorded.time = std::chrono::steady_clock::now();
}

void StreamOrder::makeWait(wire::Stream stream, wire::Event event) {
    addToStream(stream, eventOf(event).done);
}

void StreamOrder::joinStreams() {
    for (const StreamMark& mark : std::exchange(m_ofDestroyed, {}))
        merge(m_joined, {mark});
    for (const auto& [handle, stream] : m_streams)
        merge(m_joined, stream.done);
}

float StreamOrder::elapsedMs(wire::Event start, wire::Event end) {
    const Event& first = eventOf(start);
    const Event& last = eventOf(end);
    if (!first.isTimed || !last.isTimed || !first.time || !last.time)
        throw CallFailure(wire::Status::InvalidResourceHandle, "an event was not recorded, or has no timing");
    return std::chrono::duration<float, std::milli>(*last.time - *first.time).count();
}

bool StreamOrder::hasHappened(wire::Event event) {
    return std::ranges::all_of(eventOf(event).done,
                               [this](const StreamMark& mark) { return m_hostClock.holds(mark); });
}

void StreamOrder::hostWaitsFor(const Done& done) {
    m_clocks.include(m_hostClock, done);
    m_clocks.settle(m_hostClock, m_issued);
    merge(m_host, done);
    m_clocks.include(m_hostClock, m_host);
}

void StreamOrder::waitForDevice() {
    m_hostClock.addAllBelow(m_issued);
    m_host.clear();
    m_joined.clear();
    m_ofDestroyed.clear();
}

void StreamOrder::waitFor(wire::Stream stream) {
    hostWaitsFor(frontOf(stream));
}

void StreamOrder::waitFor(wire::Event event) {
    hostWaitsFor(eventOf(event).done);
}

} // namespace blockscope::runtime
