#include "gpu/runtime/client/host_functions.h"

#include "gpu/runtime/client/host_threads.h"

#include <atomic>
#include <chrono>
#include <memory>
#include <thread>

#include <semaphore.h>

namespace blockscope::client {
namespace {

using SteadyClock = std::chrono::steady_clock;

/// Functions that run one after another share this time.
constexpr std::chrono::milliseconds kLongestWaitForFunctions{500};

struct HostFunction {
    std::function<void(cudaError_t)> run;
    std::shared_ptr<std::atomic<bool>> hasEnded = std::make_shared<std::atomic<bool>>(false);
};

sem_t functionsQueued;
std::atomic<bool> isFunctionRunning{false};
std::atomic<SteadyClock::time_point> endOfWait;

void runFunctions() {
    while (true) {
        if (sem_wait(&functionsQueued) != 0)
            continue;
        wire::BeginHostFunction::Answer begun{};
        forward("", wire::BeginHostFunction{}, &begun);
        const std::unique_ptr<HostFunction> function(pointerFrom<HostFunction*>(begun.function));
        isFunctionRunning = true;
        function->run(static_cast<cudaError_t>(begun.status));
        forward("", wire::EndHostFunction{});
        isFunctionRunning = false;
        *function->hasEnded = true;
    }
}

void keepAdvancing() {
    while (true) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
        if (isFollowed() || hasPagesToClose())
            forward("", wire::Advance{});
    }
}

} // namespace

cudaError_t queueHostFunction(const char* function, wire::Stream stream,
                              std::function<void(cudaError_t)> run) {
    [[maybe_unused]] static const bool hasThread = [] {
        sem_init(&functionsQueued, 0, 0);
        startFunctionThread(runFunctions);
        return true;
    }();
    // The thread that runs it deletes it.
    auto* const queued = new HostFunction{std::move(run)};
    const auto hasEnded = queued->hasEnded;
    bool isReady = false;
    if (const cudaError_t error =
            forward(function, wire::QueueHostFunction{stream, addressOf(queued)}, &isReady)) {
        delete queued;
        return error;
    }
    if (!isFunctionRunning)
        endOfWait = SteadyClock::now() + kLongestWaitForFunctions;
    sem_post(&functionsQueued);
    while (isReady && !*hasEnded && SteadyClock::now() < endOfWait.load())
        std::this_thread::sleep_for(std::chrono::microseconds(20));
    return cudaSuccess;
}

void advanceInBackground() {
    if (static std::atomic<bool> hasThread{false}; !hasThread.exchange(true))
        startFunctionThread(keepAdvancing);
}

} // namespace blockscope::client
