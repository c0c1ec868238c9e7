#include "gpu/runtime/client/host_functions.h"

#include "gpu/runtime/client/host_threads.h"
#include "gpu/runtime/client/registered_memory.h"
#include "gpu/runtime/client/registered_pages.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include <semaphore.h>

namespace blockscope::client {
namespace {

using SteadyClock = std::chrono::steady_clock;

/// How long calls wait for a host function before they are queued.
constexpr std::chrono::milliseconds kWaitBeforeQueuing{500};

/// Tasks are numbered from 1, and done in that order.
std::atomic<std::uint64_t> tasksQueued{0};
std::atomic<std::uint64_t> tasksDone{0};
std::atomic<SteadyClock::time_point> queuingStarts;
OwnMutex queueMutex;
sem_t tasksWaiting;

struct TaskQueue {
    std::deque<std::function<void()>> tasks;
    /// The number of the last task in each.
    std::map<wire::Stream, std::uint64_t> streams;
    std::map<wire::Event, std::uint64_t> events;
    std::set<wire::Stream> nonBlocking;
};

/// Never destroyed, since its thread runs until the process ends.
TaskQueue& taskQueue() {
    static auto* const queue = new TaskQueue;
    return *queue;
}

void runTasks() {
    while (true) {
        if (sem_wait(&tasksWaiting) != 0)
            continue;
        std::unique_lock lock(queueMutex);
        const std::function<void()> task = std::move(taskQueue().tasks.front());
        taskQueue().tasks.pop_front();
        lock.unlock();
        task();
        ++tasksDone;
    }
}

std::uint64_t addTask(const CallOrder& order, std::function<void()> task) {
    const std::scoped_lock lock(queueMutex);
    TaskQueue& queue = taskQueue();
    if (tasksQueued == 0) {
        sem_init(&tasksWaiting, 0, 0);
        startFunctionThread(runTasks);
    }
    if (tasksDone == tasksQueued) {
        queuingStarts = SteadyClock::now() + kWaitBeforeQueuing;
        queue.streams.clear();
        queue.events.clear();
    }
    queue.tasks.push_back(std::move(task));
    const std::uint64_t number = ++tasksQueued;
    if (order.stream)
        queue.streams[*order.stream] = number;
    if (order.event)
        queue.events[*order.event] = number;
    sem_post(&tasksWaiting);
    return number;
}

std::uint64_t lastTaskBefore(const CallOrder& order) {
    if (order.kind == CallOrder::Kind::None || tasksDone == tasksQueued ||
        currentCaller().thread == wire::kFunctionThread)
        return 0;
    if (!order.stream && !order.event)
        return tasksQueued;
    const std::scoped_lock lock(queueMutex);
    TaskQueue& queue = taskQueue();
    const auto waitsFor = [&queue](wire::Stream a, wire::Stream b) {
        return a == b || (std::min(a, b) == wire::Stream{} && queue.nonBlocking.count(std::max(a, b)) == 0);
    };
    std::uint64_t last = order.event ? queue.events[*order.event] : 0;
    for (const auto& [stream, number] : queue.streams)
        if (order.stream && waitsFor(*order.stream, stream))
            last = std::max(last, number);
    return last;
}

/// False if the time ran out.
bool awaitTask(std::uint64_t number, SteadyClock::time_point end) {
    while (tasksDone < number && SteadyClock::now() < end)
        std::this_thread::sleep_for(std::chrono::microseconds(20));
    return tasksDone >= number;
}

wire::Reply carryOut(const wire::Request& request, const Payloads& payloads) {
    const PagesHeldOpen open;
    std::optional<StandInsInUse> standIns;
    if (request.number == wire::numberOf<wire::Launch>() || request.number == wire::numberOf<wire::Copy>() ||
        request.number == wire::numberOf<wire::Fill>())
        standIns.emplace();
    const wire::Reply reply = exchange(request, payloads);
    if (takeUnguardedNotice())
        exchange(requestFor("", wire::NoteUnguarded{}), {});
    return reply;
}

} // namespace

wire::Reply submit(wire::Request request, const Payloads& payloads, const CallOrder& order) {
    const bool mayQueue = order.kind == CallOrder::Kind::Queues && !payloads.movePiece;
    if (awaitTask(lastTaskBefore(order), mayQueue ? queuingStarts.load() : SteadyClock::time_point::max()))
        return carryOut(request, payloads);
    request.caller.isAlone = false;
    request.isLate = true;
    addTask(order,
            [request, sent = std::string(static_cast<const char*>(payloads.sent), payloads.sentBytes)] {
                carryOut(request, {sent.data(), sent.size()});
            });
    return {};
}

void queueHostFunction(const char* function, wire::Stream stream, std::function<void(cudaError_t)> run) {
    wire::Request begin = requestFor(function, wire::BeginHostFunction{stream});
    begin.caller.isAlone = false;
    const std::uint64_t number = addTask({CallOrder::Kind::Queues, stream}, [begin, run = std::move(run)] {
        run(static_cast<cudaError_t>(carryOut(begin, {}).status));
        forward("", wire::EndHostFunction{});
    });
    awaitTask(number, queuingStarts);
}

bool isHeldBack(const CallOrder& order) {
    return lastTaskBefore(order) > tasksDone;
}

void noteNonBlocking(wire::Stream stream) {
    const std::scoped_lock lock(queueMutex);
    taskQueue().nonBlocking.insert(stream);
}

} // namespace blockscope::client
