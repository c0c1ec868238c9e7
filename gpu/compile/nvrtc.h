#pragma once

#include "gpu/compile/compiler.h"

namespace blockscope {

/// NVRTC's own PTX. `options` need not name the toolkit's headers. Throws `Error`.
[[nodiscard]] std::string runNvrtc(const SourceFile& source, std::span<const SourceFile> ownHeaders,
                                   std::vector<std::string> options);

} // namespace blockscope
