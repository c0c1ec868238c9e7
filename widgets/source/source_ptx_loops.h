#pragma once

#include "gpu/ptx/syntax/module.h"

namespace blockscope {

/// A branch to an earlier label, from which the branch can be reached again.
struct WrittenLoop {
    /// Indexes into the function's body.
    std::size_t label = 0;
    std::size_t branch = 0;
    /// No way round has a load, an atomic or a call.
    bool isBlind = false;
    /// Nothing leads out of it.
    bool isEndless = false;
};

/// The loops of a function as it is written. `ptx::findLoops` is for kernels with every call inlined.
[[nodiscard]] std::vector<WrittenLoop> loopsWrittenIn(const ptx::Function& function);

} // namespace blockscope
