#pragma once

// Host functions run on a thread of their own. The calls that follow one in its stream wait a moment for it
// to end. If it takes longer, as when it waits for its caller, they are queued behind it and return at once.

#include "gpu/runtime/client/connection.h"

namespace blockscope::client {

/// Puts `run` into a stream that exists. It gets the status of the work before it.
void queueHostFunction(const char* function, wire::Stream stream, std::function<void(cudaError_t)> run);
/// True if the call would have to wait for a host function.
bool isHeldBack(const CallOrder& order);
/// Says that the stream and the default stream do not wait for each other.
void noteNonBlocking(wire::Stream stream);

} // namespace blockscope::client
