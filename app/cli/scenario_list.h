#pragma once

#include <string>

namespace blockscope {

/// The built-in scenarios with their variants and parameters, as the default device model has them.
[[nodiscard]] std::string scenarioListText();
[[nodiscard]] std::string scenarioListJson();

} // namespace blockscope
