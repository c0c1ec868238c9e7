#pragma once

#include "gpu/ptx/syntax/module.h"

namespace blockscope::ptx {

/// Throws `Error` with `fileName` and the line if `text` is no PTX.
[[nodiscard]] Module parse(std::string_view text, const std::string& fileName = "ptx");

} // namespace blockscope::ptx
