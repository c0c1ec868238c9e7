#pragma once

// What a program puts into a stream. It is issued at once, or becomes a node of a graph and is issued at each
// of that graph's launches.

#include "gpu/runtime/client/connection.h"
#include "gpu/runtime/client/host_threads.h"

#include <map>
#include <memory>
#include <optional>
#include <vector>

namespace blockscope::client {

/// A call of the program's, in whose name and at whose line later requests are made.
class Origin {
public:
    explicit Origin(const char* function) : m_request(requestFor(function, wire::Advance{})) {}

    template <typename Call>
    cudaError_t forward(const Call& call, typename wire::AnswerOf<Call>::Type* answer = nullptr,
                        const Payloads& payloads = {}) const {
        wire::Request request = m_request;
        static_assert(sizeof call <= sizeof request.call && sizeof *answer <= sizeof wire::Reply::answer);
        request.number = wire::numberOf<Call>();
        request.caller = currentCaller();
        std::memcpy(request.call.data(), &call, sizeof call);
        return exchangeUntilReady(request, payloads, answer, sizeof *answer);
    }

private:
    wire::Request m_request;
};

struct Graph;
struct Condition;
using Attributes = std::map<cudaLaunchAttributeID, cudaLaunchAttributeValue>;

/// A kernel's arguments, one after another, and where each starts.
struct Arguments {
    std::string packed;
    std::vector<void*> each;
};

struct Work {
    cudaGraphNodeType type = cudaGraphNodeTypeEmpty;
    /// Empty for an empty node and for a child graph.
    std::function<cudaError_t(wire::Stream, const Work&)> issue;
    /// What the program described it with, for whichever is of its type.
    cudaKernelNodeParams kernel{};
    std::shared_ptr<Arguments> arguments;
    Attributes attributes;
    cudaMemcpy3DParms copy{};
    cudaMemsetParams fill{};
    cudaHostNodeParams host{};
    cudaEvent_t event = nullptr;
    cudaMemAllocNodeParams memory{};
    /// That of a conditional node has a child graph for each body.
    std::shared_ptr<Graph> child;
    std::shared_ptr<Condition> condition;
};

// Those that return a status have failed the call `function` unless it is success.
cudaError_t makeKernelWork(const char* function, const cudaKernelNodeParams& kernel, Work& work);
cudaError_t makeCopyWork(const char* function, const cudaMemcpy3DParms* given, Work& work,
                         bool isAsync = true);
/// Fails as the launch would for its sizes, and launches nothing. A graph's node is tried so when it is
/// added.
cudaError_t tryKernelWork(const char* function, wire::Stream stream, const Work& work);
Work fillWork(const char* function, const cudaMemsetParams& fill, bool isAsync = true);
Work hostWork(const char* function, const cudaHostNodeParams& host);
Work eventWork(const char* function, cudaGraphNodeType type, cudaEvent_t event);
Work freeWork(const char* function, void* pointer);

/// Describes a copy of `rows` rows.
cudaMemcpy3DParms copyOfRows(const wire::Rows& to, const wire::Rows& from, std::size_t rowBytes,
                             std::size_t rows, cudaMemcpyKind kind);
inline cudaMemcpy3DParms copyOfBytes(const void* to, const void* from, std::size_t count,
                                     cudaMemcpyKind kind) {
    return copyOfRows({addressOf(to), count}, {addressOf(from), count}, count, 1, kind);
}
/// Replaces the symbol on one side of a `copyOfBytes` with the address `offset` bytes into its variable.
cudaError_t resolveSymbol(const char* function, cudaMemcpy3DParms& volume, bool isTarget, std::size_t offset);
/// `stream` is empty for a call that takes none.
cudaError_t submitCopy(const char* function, const cudaMemcpy3DParms& volume,
                       std::optional<cudaStream_t> stream = {});
/// Stops the run at an attribute that would change what a launch does in a way that is not supported.
void requireSupported(const char* function, cudaLaunchAttributeID id, const cudaLaunchAttributeValue& value);

/// What stream capture makes of a call. This class is for a program that has begun none; graphs/ has the
/// other.
class Captures {
public:
    Captures() = default;
    Captures(const Captures&) = delete;
    Captures& operator=(const Captures&) = delete;
    virtual ~Captures() = default;

    virtual bool isCaptured(wire::Stream /*stream*/) { return false; }
    /// Adds the work to the graph that the stream is captured into, or else issues it.
    virtual cudaError_t submit(const char* /*function*/, wire::Stream stream, const Work& work) {
        return work.issue(stream, work);
    }
    /// Takes the work of `cudaEventRecord` or `cudaStreamWaitEvent`, which may make a capture's edges.
    virtual cudaError_t submitEdge(const char* function, wire::Stream stream, const Work& work) {
        return submit(function, stream, work);
    }
    /// The event's last record is no longer one in a capture.
    virtual void noteRecord(cudaEvent_t /*event*/) {}

    // These three fail a call that a capture forbids, and invalidate that capture.
    /// One that waits for the stream, or cannot be captured from it.
    virtual cudaError_t requireUncaptured(const char* /*function*/, wire::Stream /*stream*/) {
        return cudaSuccess;
    }
    /// One that a graph could not repeat, such as cudaMalloc. A capture's mode may allow it unless it
    /// `waitsForAll`.
    virtual cudaError_t requireNone(const char* /*function*/, bool /*waitsForAll*/) { return cudaSuccess; }
    /// One that asks about an event, which stays unusable from a capture until its next record.
    virtual cudaError_t requireUsable(const char* /*function*/, cudaEvent_t /*event*/, bool /*invalidates*/) {
        return cudaSuccess;
    }
};
inline std::atomic<Captures*> capturesOnceBegun{nullptr};

inline Captures& captures() {
    return capturesOnceBegun == nullptr ? processWide<Captures>() : *capturesOnceBegun;
}

inline cudaError_t submitWork(const char* function, wire::Stream stream, const Work& work) {
    return captures().submit(function, stream, work);
}

/// Tells the pools, once one is in use, that the program has freed memory which may be theirs.
inline std::atomic<void (*)(const void* pointer)> notePoolFree{nullptr};

} // namespace blockscope::client
