#include "gpu/runtime/stream_queues.h"

#include <algorithm>
#include <utility>

namespace blockscope::runtime {
namespace {

/// Two launches may wake each other until the host tells them to stop.
constexpr int kMostTurnsPerAdvance = 64;
/// The first is long enough to prove a hang.
constexpr std::uint32_t kMostPatience = 12;
constexpr std::uint32_t kMostPatienceInPassing = 2;

bool holdsAny(const BufferBytes& all, BufferId buffer, IndexSet::Range bytes) {
    const auto some = all.find(buffer);
    return some != all.end() && some->second.intersects(bytes);
}

} // namespace

bool StreamQueues::holdsUp(const StreamClock& clock) const {
    return std::ranges::any_of(m_queues,
                               [&](const auto& queue) { return clock.follows(queue.second.front().place); });
}

template <typename Test>
StreamQueues::Work* StreamQueues::oldestFront(Test test) {
    Work* oldest = nullptr;
    for (auto& [stream, queue] : m_queues)
        if (Work& work = queue.front();
            (oldest == nullptr || work.place.number < oldest->place.number) && test(work))
            oldest = &work;
    return oldest;
}

void StreamQueues::removeFront(StreamId stream) {
    std::deque<Work>& queue = m_queues.at(stream);
    queue.pop_front();
    if (queue.empty())
        m_queues.erase(stream);
}

void StreamQueues::noteOverlap(const StreamPlace& place) {
    if (StreamPlace& last = m_overlapping.try_emplace(place.stream, place).first->second;
        last.number < place.number)
        last = place;
}

void StreamQueues::add(const StreamPlace& place, std::function<void()> carryOut) {
    if (!holdsUp(place))
        return carryOut();
    m_queues[place.stream].push_back({place, std::move(carryOut)});
    noteOverlap(place);
}

bool StreamQueues::overlapsHost() {
    std::erase_if(m_overlapping, [this](const auto& each) {
        return !m_order.isInHostFunction() && m_order.hasEnded(each.second);
    });
    return !m_overlapping.empty();
}

void StreamQueues::addHostFunction(const StreamPlace& place, wire::Address function) {
    m_queues[place.stream].push_back({.place = place, .hostFunction = function});
}

std::optional<std::pair<wire::Address, StreamPlace>> StreamQueues::beginHostFunction() {
    const Work* const work =
        oldestFront([this](const Work& each) { return each.hostFunction != 0 && !holdsUp(each.place); });
    if (work == nullptr)
        return std::nullopt;
    m_runningFunction = work->place;
    return std::pair(work->hostFunction, work->place);
}

std::optional<StreamPlace> StreamQueues::endHostFunction() {
    if (m_runningFunction)
        removeFront(m_runningFunction->stream);
    return std::exchange(m_runningFunction, std::nullopt);
}

void StreamQueues::noteRun(std::uint32_t launch, const StreamPlace& place, const LaunchEffects& effects) {
    bool hasWritten = false;
    for (auto& [stream, queue] : m_queues)
        for (const auto& [buffer, footprint] : effects.footprints) {
            Work& other = queue.front();
            const IndexSet changed = footprint.changed();
            hasWritten = hasWritten || !footprint.written.isEmpty();
            if (changed.isEmpty() || other.launch == launch)
                continue;
            other.isStuck = false;
            const auto polled = other.polled.find(buffer);
            other.isAwake =
                other.isAwake || (polled != other.polled.end() && !(polled->second & changed).isEmpty());
        }
    const auto queue = m_queues.find(place.stream);
    const bool wasSuspended = queue != m_queues.end() && queue->second.front().launch == launch;
    if (effects.suspension == Suspension::None)
        return wasSuspended ? removeFront(place.stream) : void();
    if (!wasSuspended)
        m_queues[place.stream].push_front({.place = place, .launch = launch});
    noteOverlap(place);
    Work& work = m_queues[place.stream].front();
    for (const auto& [buffer, bytes] : effects.polled)
        work.polled[buffer] |= bytes;
    work.isStuck = effects.suspension == Suspension::Stuck;
    work.idleTurns = hasWritten || work.isAwake ? 0 : work.idleTurns + 1;
    work.isAwake = false;
}

void StreamQueues::noteWrite(BufferId buffer, IndexSet::Range bytes) {
    for (auto& [stream, queue] : m_queues) {
        Work& work = queue.front();
        work.isStuck = false;
        work.isAwake = work.isAwake || holdsAny(work.polled, buffer, bytes);
    }
}

bool StreamQueues::isPolled(BufferId buffer, IndexSet::Range bytes) const {
    return std::ranges::any_of(
        m_queues, [&](const auto& queue) { return holdsAny(queue.second.front().polled, buffer, bytes); });
}

void StreamQueues::advance() {
    for (int turns = 0; !isEmpty();) {
        if (Work* const ready =
                oldestFront([this](const Work& each) { return each.carryOut && !holdsUp(each.place); })) {
            const std::function<void()> carryOut = std::move(ready->carryOut);
            removeFront(ready->place.stream);
            carryOut();
            continue;
        }
        const Work* const awake = oldestFront([](const Work& each) { return each.isAwake; });
        if (awake == nullptr || ++turns > kMostTurnsPerAdvance)
            return;
        m_resume(awake->launch.value(), 0);
    }
}

void StreamQueues::nudge(bool isPatient) {
    for (const std::uint32_t launch : suspendedLaunches())
        if (const Work* const work =
                oldestFront([&](const Work& each) { return each.launch == launch && !each.isStuck; }))
            m_resume(launch, std::min(work->idleTurns, isPatient ? kMostPatience : kMostPatienceInPassing));
    advance();
}

bool StreamQueues::isStuck() const {
    return !isEmpty() && std::ranges::all_of(m_queues, [this](const auto& queue) {
        const Work& work = queue.second.front();
        return work.launch ? work.isStuck : holdsUp(work.place);
    });
}

bool StreamQueues::hasLaunchThatMayGoOn() const {
    return std::ranges::any_of(m_queues, [](const auto& queue) {
        return queue.second.front().launch && !queue.second.front().isStuck;
    });
}

std::vector<std::uint32_t> StreamQueues::suspendedLaunches() const {
    std::vector<std::uint32_t> launches;
    for (const auto& [stream, queue] : m_queues)
        if (const std::optional<std::uint32_t> launch = queue.front().launch)
            launches.push_back(*launch);
    std::ranges::sort(launches);
    return launches;
}

void StreamQueues::dropDeviceWork() {
    for (auto& [stream, queue] : m_queues)
        std::erase_if(queue, [](const Work& work) { return work.hostFunction == 0; });
    std::erase_if(m_queues, [](const auto& queue) { return queue.second.empty(); });
}

} // namespace blockscope::runtime
