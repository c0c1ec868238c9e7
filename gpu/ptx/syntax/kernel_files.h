#pragma once

#include <set>
#include <string>
#include <string_view>

namespace blockscope::ptx {

/// The files in which the kernels of a compiler's PTX begin, by its line information. It does not parse the
/// rest, so it is quick, and takes a module that would be refused.
[[nodiscard]] std::set<std::string> filesOfKernels(std::string_view text);

} // namespace blockscope::ptx
