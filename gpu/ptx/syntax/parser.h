#pragma once

#include "gpu/ptx/syntax/module.h"

namespace blockscope::ptx {

/// Throws `Error` with `fileName` and the line if `text` is no PTX.
[[nodiscard]] Module parse(std::string_view text, const std::string& fileName = "ptx");

/// For a trace's PTX, which is a program's modules one after another. Lines count through all of them. A
/// module that cannot be parsed is left out.
[[nodiscard]] std::vector<Module> parseEach(std::string_view text);

} // namespace blockscope::ptx
