#pragma once

// Follows what orders a program's threads: their start, joins, mutexes and condition variables. A wait for
// the device by one thread counts for another only through these.

#include "gpu/runtime/client/wire.h"

#include <pthread.h>

namespace blockscope::client {

/// For the runtime's own locks, which must order nothing for the program.
class OwnMutex {
public:
    void lock();
    void unlock();

private:
    pthread_mutex_t m_mutex = PTHREAD_MUTEX_INITIALIZER;
};

/// Says that the calling thread does nothing until another does.
class ThreadBlocked {
public:
    ThreadBlocked();
    ThreadBlocked(const ThreadBlocked&) = delete;
    ThreadBlocked& operator=(const ThreadBlocked&) = delete;
    ~ThreadBlocked();
};

/// The calling thread, as it is now.
wire::Caller currentCaller();
/// Counts a call. Calls must be numbered in the order in which they are sent.
std::uint32_t nextCallNumber();
/// True once the program has started a thread.
bool hasStartedThreads();
/// Starts a thread of the runtime's own, which counts as `wire::kFunctionThread`.
void startFunctionThread(void (*run)());

} // namespace blockscope::client
