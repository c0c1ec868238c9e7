#pragma once

#include <string>

namespace blockscope {

/// "sum(float*)" for "_Z3sumPf". A symbol that is not mangled stays as it is.
[[nodiscard]] std::string demangled(const std::string& symbol);

} // namespace blockscope
