#pragma once

#include "gpu/device/kernel.h"
#include "gpu/ptx/passes/flatten.h"

namespace blockscope {

/// The kernel `name` of `module`, flattened. Each thread keeps its latest ones, so that another run of the
/// same code need not make them again. `bindings` is asked for the same addresses either way. Throws `Error`.
[[nodiscard]] std::shared_ptr<const Kernel> cachedKernel(const std::shared_ptr<const ptx::Module>& module,
                                                         const std::string& name,
                                                         const ptx::Bindings& bindings);

} // namespace blockscope
