#include "gpu/runtime/client/host_threads.h"

#include "gpu/runtime/client/connection.h"
#include "gpu/runtime/client/library_functions.h"
#include "gpu/runtime/client/registered_pages.h"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <memory>

namespace blockscope::client {
namespace {

std::atomic<std::uint32_t> callsMade{0};
std::atomic<std::uint32_t> threadsStarted{0};
std::atomic<std::uint32_t> threadsRunning{0};
std::atomic<std::uint32_t> threadsBlocked{0};
std::atomic<bool> hasFunctionThread{false};
thread_local wire::Caller thisThread;

/// A vector clock for each mutex and ended thread. Two that share one only give more order.
using SharedClock = std::array<std::atomic<std::uint32_t>, wire::kThreads>;
std::array<SharedClock, 1021> sharedClocks;

bool hasOtherThreads() {
    return threadsStarted > 0 || hasFunctionThread;
}

void releaseTo(std::uint64_t object) {
    if (!hasOtherThreads())
        return;
    thisThread.clock[thisThread.thread] = callsMade;
    SharedClock& shared = sharedClocks[object % sharedClocks.size()];
    for (std::size_t i = 0; i < shared.size(); ++i)
        for (std::uint32_t old = shared[i];
             old < thisThread.clock[i] && !shared[i].compare_exchange_weak(old, thisThread.clock[i]);) {
        }
}

void acquireFrom(std::uint64_t object) {
    const SharedClock& shared = sharedClocks[object % sharedClocks.size()];
    for (std::size_t i = 0, end = hasOtherThreads() ? shared.size() : 0; i < end; ++i)
        thisThread.clock[i] = std::max<std::uint32_t>(thisThread.clock[i], shared[i]);
}

int acquireIfDone(int status, std::uint64_t object) {
    if (status == 0)
        acquireFrom(object);
    return status;
}

template <typename Wait>
int waitWithout(pthread_mutex_t* mutex, Wait wait) {
    releaseTo(addressOf(mutex));
    const int status = wait();
    acquireFrom(addressOf(mutex));
    return status;
}

struct ThreadStart {
    void* (*run)(void*);
    void* argument;
    wire::Caller caller;
};

struct ThreadEnd {
    ~ThreadEnd() {
        releaseTo(pthread_self());
        --threadsRunning;
    }
};

void* runThread(void* given) {
    const ThreadStart start = *std::unique_ptr<ThreadStart>(static_cast<ThreadStart*>(given));
    thisThread = start.caller;
    thread_local const ThreadEnd end;
    return start.run(start.argument);
}

} // namespace

void OwnMutex::lock() {
    BLOCKSCOPE_NEXT(pthread_mutex_lock)(&m_mutex);
}

void OwnMutex::unlock() {
    BLOCKSCOPE_NEXT(pthread_mutex_unlock)(&m_mutex);
}

ThreadBlocked::ThreadBlocked() {
    threadsBlocked += thisThread.thread == wire::kFunctionThread ? 0 : 1;
}

ThreadBlocked::~ThreadBlocked() {
    threadsBlocked -= thisThread.thread == wire::kFunctionThread ? 0 : 1;
}

wire::Caller currentCaller() {
    wire::Caller caller = thisThread;
    caller.isAlone = threadsRunning == 0 && caller.thread != wire::kFunctionThread;
    caller.othersAreBlocked = threadsBlocked >= threadsRunning;
    return caller;
}

std::uint32_t nextCallNumber() {
    return ++callsMade;
}

bool hasStartedThreads() {
    return threadsStarted > 0;
}

void startFunctionThread(void (*run)()) {
    hasFunctionThread = true;
    const auto start = [](void* given) -> void* {
        thisThread.thread = wire::kFunctionThread;
        reinterpret_cast<void (*)()>(given)();
        return nullptr;
    };
    if (pthread_t thread{};
        BLOCKSCOPE_NEXT(pthread_create)(&thread, nullptr, start, reinterpret_cast<void*>(run)) != 0) {
        std::fputs("Blockscope: cannot start a thread for host functions.\n", stderr);
        std::abort();
    }
}

int ownCreate(pthread_t* thread, const pthread_attr_t* attributes, void* (*run)(void*), void* argument)
    BLOCKSCOPE_REPLACES(pthread_create);
int ownCreate(pthread_t* thread, const pthread_attr_t* attributes, void* (*run)(void*), void* argument) {
    auto* const start = new ThreadStart{run, argument, thisThread};
    start->caller.clock[thisThread.thread] = callsMade;
    start->caller.thread = 1 + threadsStarted++ % (wire::kFunctionThread - 1);
    openSharedPages();
    ++threadsRunning;
    const int status = BLOCKSCOPE_NEXT(pthread_create)(thread, attributes, runThread, start);
    if (status != 0) {
        --threadsRunning;
        delete start;
    }
    return status;
}

int ownJoin(pthread_t thread, void** result) BLOCKSCOPE_REPLACES(pthread_join);
int ownJoin(pthread_t thread, void** result) {
    const ThreadBlocked blocked;
    return acquireIfDone(BLOCKSCOPE_NEXT(pthread_join)(thread, result), thread);
}

int ownLock(pthread_mutex_t* mutex) BLOCKSCOPE_REPLACES(pthread_mutex_lock);
int ownLock(pthread_mutex_t* mutex) {
    return acquireIfDone(BLOCKSCOPE_NEXT(pthread_mutex_lock)(mutex), addressOf(mutex));
}

int ownTryLock(pthread_mutex_t* mutex) BLOCKSCOPE_REPLACES(pthread_mutex_trylock);
int ownTryLock(pthread_mutex_t* mutex) {
    return acquireIfDone(BLOCKSCOPE_NEXT(pthread_mutex_trylock)(mutex), addressOf(mutex));
}

int ownUnlock(pthread_mutex_t* mutex) BLOCKSCOPE_REPLACES(pthread_mutex_unlock);
int ownUnlock(pthread_mutex_t* mutex) {
    releaseTo(addressOf(mutex));
    return BLOCKSCOPE_NEXT(pthread_mutex_unlock)(mutex);
}

int ownWait(pthread_cond_t* condition, pthread_mutex_t* mutex) BLOCKSCOPE_REPLACES(pthread_cond_wait);
int ownWait(pthread_cond_t* condition, pthread_mutex_t* mutex) {
    const ThreadBlocked blocked;
    return waitWithout(mutex, [&] { return BLOCKSCOPE_NEXT_CURRENT(pthread_cond_wait)(condition, mutex); });
}

int ownTimedWait(pthread_cond_t* condition, pthread_mutex_t* mutex, const timespec* end)
    BLOCKSCOPE_REPLACES(pthread_cond_timedwait);
int ownTimedWait(pthread_cond_t* condition, pthread_mutex_t* mutex, const timespec* end) {
    return waitWithout(
        mutex, [&] { return BLOCKSCOPE_NEXT_CURRENT(pthread_cond_timedwait)(condition, mutex, end); });
}

int ownClockWait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock, const timespec* end)
    BLOCKSCOPE_REPLACES(pthread_cond_clockwait);
int ownClockWait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock, const timespec* end) {
    return waitWithout(mutex,
                       [&] { return BLOCKSCOPE_NEXT(pthread_cond_clockwait)(condition, mutex, clock, end); });
}

} // namespace blockscope::client
