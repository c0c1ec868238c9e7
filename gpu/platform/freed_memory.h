#pragma once

namespace blockscope {

/// For a process that makes one run after another: the next then reuses the pages of the last, which saves a
/// tenth of the time from slider to picture. Call it before any thread starts.
void keepFreedMemory();

} // namespace blockscope
