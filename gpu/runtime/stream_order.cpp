#include "gpu/runtime/stream_order.h"

#include "gpu/runtime/call_failure.h"
#include "gpu/support/enum_names.h"

#include <limits>

namespace blockscope::runtime {
namespace {

constexpr std::uint32_t kNonBlockingFlag = 1;
constexpr StreamId kHostStream{std::numeric_limits<std::uint32_t>::max()};
/// A handle is a stream's id times this, since CUDA keeps the smallest values for its default streams.
constexpr std::uint64_t kHandleStep = 16;

} // namespace

std::uint32_t StreamOrder::Done::below(StreamId stream) const {
    const auto mark = marks.find(stream);
    return mark == marks.end() ? settled : std::max(settled, mark->second);
}

void StreamOrder::Done::join(const Done& other) {
    settled = std::max(settled, other.settled);
    for (const auto& [stream, mark] : other.marks)
        marks[stream] = std::max(below(stream), mark);
    std::erase_if(marks, [this](const auto& mark) { return mark.second <= settled; });
}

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
    streamOf(stream);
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

StreamOrder::Done& StreamOrder::frontOf(wire::Stream stream) {
    Stream& found = streamOf(stream);
    found.done.join(m_host);
    if (stream == wire::Stream{})
        found.done.join(m_blocking);
    else if (found.description.flags != kNonBlockingFlag)
        found.done.join(streamOf({}).done);
    return found.done;
}

void StreamOrder::addToStream(wire::Stream stream, const Done& done) {
    Done& front = frontOf(stream);
    front.join(done);
    if (streamOf(stream).description.flags != kNonBlockingFlag)
        m_blocking.join(front);
}

/// Raises `settled` to the first operation that is not done.
void StreamOrder::settle(Done& done) const {
    std::uint32_t first = m_issued;
    for (const auto& [stream, numbers] : m_pending)
        if (const auto open = std::ranges::lower_bound(numbers, done.below(stream)); open != numbers.end())
            first = std::min(first, *open);
    done.join({first});
}

StreamPlace StreamOrder::placeAfter(Done& done, StreamId stream) {
    settle(done);
    StreamPlace place{stream, m_issued++, done.settled};
    for (const auto& [other, below] : done.marks)
        place.after.push_back({other, below});
    m_pending[stream].push_back(place.number);
    return place;
}

StreamPlace StreamOrder::issue(wire::Stream stream) {
    StreamPlace place = placeAfter(frontOf(stream), static_cast<StreamId>(indexOf(stream) / kHandleStep));
    addToStream(stream, {0, {{place.stream, m_issued}}});
    return place;
}

StreamPlace StreamOrder::issueOnHost() {
    StreamPlace place = placeAfter(m_host, kHostStream);
    hostWaitsFor({0, {{kHostStream, m_issued}}});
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

float StreamOrder::elapsedMs(wire::Event start, wire::Event end) {
    const Event& first = eventOf(start);
    const Event& last = eventOf(end);
    if (!first.isTimed || !last.isTimed || !first.time || !last.time)
        throw CallFailure(wire::Status::InvalidResourceHandle, "an event was not recorded, or has no timing");
    return std::chrono::duration<float, std::milli>(*last.time - *first.time).count();
}

bool StreamOrder::hasHappened(wire::Event event) {
    const Done& done = eventOf(event).done;
    return std::ranges::all_of(m_pending, [&](const auto& each) {
        const auto open = std::ranges::lower_bound(each.second, m_host.below(each.first));
        return open == each.second.end() || *open >= done.below(each.first);
    });
}

void StreamOrder::hostWaitsFor(const Done& done) {
    m_host.join(done);
    settle(m_host);
    std::erase_if(m_pending,
                  [this](const auto& each) { return each.second.back() < m_host.below(each.first); });
}

void StreamOrder::waitForDevice() {
    hostWaitsFor({m_issued});
}

void StreamOrder::waitFor(wire::Stream stream) {
    hostWaitsFor(frontOf(stream));
}

void StreamOrder::waitFor(wire::Event event) {
    hostWaitsFor(eventOf(event).done);
}

} // namespace blockscope::runtime
