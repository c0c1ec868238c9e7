#pragma once

// Memory that cudaHostRegister took is the program's own, so Blockscope cannot map it. Once the device may
// use it, pinned memory stands in for it, and the two are made equal around each launch and copy.

namespace blockscope::client {

/// The device's pointer for one into registered memory; any other comes back as it is. With `mayBeEnd`, one
/// just past the end counts too.
void* standInFor(void* pointer, bool mayBeEnd = false);

/// Makes the stand-ins equal to the registered memory, and at its end takes back what the device changed.
class StandInsInUse {
public:
    StandInsInUse();
    StandInsInUse(const StandInsInUse&) = delete;
    StandInsInUse& operator=(const StandInsInUse&) = delete;
    ~StandInsInUse();
};

} // namespace blockscope::client
