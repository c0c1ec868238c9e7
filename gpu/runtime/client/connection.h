#pragma once

// This folder is the CUDA runtime that a program is linked against. It is compiled on the user's machine as
// C++17, against the toolkit that is there, and forwards each call to gpu/runtime in Blockscope's process.

#include "gpu/runtime/client/call_origin.h"

#include <cuda_runtime_api.h>

#include <cstring>
#include <functional>
#include <string>

namespace blockscope::client {

struct Payloads {
    const void* sent = nullptr;
    std::size_t sentBytes = 0;
    std::string* received = nullptr;
    /// For a copy with a pageable side: moves a piece of it into or out of `staging`.
    std::function<void(const wire::Range& piece, char* staging)> movePiece;
};

/// One thread at a time has the turn to talk to Blockscope. It may take it again while it has it.
void takeTurn();
void endTurn();
bool hasTurn();

class Turn {
public:
    Turn() { takeTurn(); }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() { endTurn(); }
};

/// One that is never destroyed, since the program's own destructors may still call the runtime. Unless it
/// has a mutex, only the thread that has the turn may use it.
template <typename State>
State& processWide() {
    static auto* const state = new State;
    return *state;
}

/// Sends a request and waits for its reply. Any thread may call it.
wire::Reply exchange(wire::Request request, const Payloads& payloads);
/// The same, and again for as long as the call is not ready. Only success writes to `answer`; a failure
/// becomes the thread's last error.
cudaError_t exchangeUntilReady(wire::Request request, const Payloads& payloads, void* answer,
                               std::size_t answerBytes);
/// See `wire::Reply` for these two.
bool isFollowed();
bool hasPagesToClose();
/// Fills in the calling thread and its stack.
void describeCaller(wire::Request& request);

template <typename Call>
wire::Request requestFor(const char* function, const Call& call) {
    wire::Request request;
    static_assert(sizeof call <= sizeof request.call);
    request.number = wire::numberOf<Call>();
    std::strncpy(request.function.data(), function, request.function.size() - 1);
    std::memcpy(request.call.data(), &call, sizeof call);
    describeCaller(request);
    return request;
}

/// Makes `error` the thread's last, unless it is success, and returns it.
cudaError_t remembered(cudaError_t error);

/// Fails a call without asking Blockscope, and tells it why. `reason` completes "cudaSetDevice failed: ...".
cudaError_t refuse(cudaError_t error, const char* reason, const char* function = __builtin_FUNCTION());

inline cudaError_t refuseNullResult(const char* function = __builtin_FUNCTION()) {
    return refuse(cudaErrorInvalidValue, "the pointer for its result is null; pass the address of a variable",
                  function);
}

/// A program sees one device.
inline cudaError_t requireDevice(int device, const char* function = __builtin_FUNCTION()) {
    noteRuntimeUse();
    return device == 0 ? cudaSuccess
                       : refuse(cudaErrorInvalidDevice,
                                "there is only device 0; ask cudaGetDeviceCount first", function);
}

/// Makes a call on behalf of the runtime function `function`. Only success writes to `answer`.
template <typename Call>
cudaError_t forward(const char* function, const Call& call,
                    typename wire::AnswerOf<Call>::Type* answer = nullptr, const Payloads& payloads = {}) {
    static_assert(sizeof *answer <= sizeof wire::Reply::answer);
    return exchangeUntilReady(requestFor(function, call), payloads, answer, sizeof *answer);
}

/// Stores `value` through a pointer that the program gave for a result.
template <typename Target, typename Value>
cudaError_t give(Target* target, const Value& value, const char* function = __builtin_FUNCTION()) {
    if (target == nullptr)
        return refuseNullResult(function);
    *target = static_cast<Target>(value);
    return cudaSuccess;
}

inline wire::Address addressOf(const void* pointer) {
    return reinterpret_cast<wire::Address>(pointer);
}

/// The pointer or handle that stands for a number of Blockscope's.
template <typename Pointer = void*, typename Number>
Pointer pointerFrom(Number number) {
    return reinterpret_cast<Pointer>(number); // NOLINT(performance-no-int-to-ptr)
}

/// False for the program's own memory; true for device, managed and pinned memory, freed or not.
bool isDeviceAddress(const void* pointer);
/// As `isDeviceAddress`, but false before the first managed or pinned memory or copy. It asks Blockscope
/// nothing, so any code may call it at any time.
bool isKnownDeviceAddress(const void* pointer);
/// Tells Blockscope of a SIGSEGV, unless it came within a call.
wire::Fault::Answer reportFault(const wire::Fault& fault);
std::size_t pageBytes();
inline wire::Address pageOf(wire::Address address) {
    return address / pageBytes() * pageBytes();
}
void protect(const wire::Guard& guard);
/// True once `protect` has closed a page to reads.
bool hasClosedPages();
/// Settles which default stream is meant.
wire::Stream streamFrom(cudaStream_t stream);
/// Makes managed or pinned memory appear at its address. False if the system refuses.
bool mapHostMemory(const wire::Allocation& allocation);

} // namespace blockscope::client
