#pragma once

// Memory that cudaHostRegister took is the program's own, so Blockscope cannot map it. Pinned memory
// stands in for it, and the two are made equal around each call that may run a launch or a copy.

namespace blockscope::client {

/// The device's pointer for one into registered memory; any other comes back as it is. With `mayBeEnd`, one
/// just past the end counts too.
void* standInFor(void* pointer, bool mayBeEnd = false);

/// Gives the stand-ins what host code has changed, and at its end takes back what the device has. The thread
/// must have the turn.
class StandInsInUse {
public:
    StandInsInUse();
    StandInsInUse(const StandInsInUse&) = delete;
    StandInsInUse& operator=(const StandInsInUse&) = delete;
    ~StandInsInUse();
};

} // namespace blockscope::client
