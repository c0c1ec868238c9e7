#pragma once

// Host functions run on a thread of their own. The caller waits a moment for one to end, so that it seldom
// holds up the work behind it. If it takes longer, as when it waits for its caller, that goes on.

#include "gpu/runtime/client/connection.h"

namespace blockscope::client {

/// Puts `run` into a stream on behalf of the runtime function `function`. It gets the status of the work
/// before it.
cudaError_t queueHostFunction(const char* function, wire::Stream stream,
                              std::function<void(cudaError_t)> run);

/// Has a thread send `wire::Advance` now and then, whenever host code is followed or pages are to be closed.
void advanceInBackground();

} // namespace blockscope::client
