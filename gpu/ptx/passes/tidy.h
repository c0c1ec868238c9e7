#pragma once

#include "gpu/ptx/syntax/module.h"

#include <functional>
#include <span>

namespace blockscope::ptx {

/// Readies a compiler's output for the back ends, and for keeping. It drops the functions, variables and
/// labels that no kernel needs, and every location in a file that is not the user's, so that code from a
/// header counts as the line that called it, marked with `isInHeader`. File names lose their folders.
/// `isUserFile` gets each path as the compiler wrote it. `keptNames` are variables that the host can reach:
/// they stay, with everything that their initializers lead to.
[[nodiscard]] Module tidy(Module module, const std::function<bool(const std::string& path)>& isUserFile,
                          std::span<const std::string> keptNames = {});

} // namespace blockscope::ptx
