#pragma once

#include "gpu/ptx/syntax/module.h"

namespace blockscope::ptx {

/// Text that `ptxas` accepts, and that `parse` reads back to the same module.
[[nodiscard]] std::string print(const Module& module);
[[nodiscard]] std::string print(const Instruction& instruction);
[[nodiscard]] std::string print(const Operand& operand);
/// Without its initializer and the closing semicolon.
[[nodiscard]] std::string print(const Variable& variable);

} // namespace blockscope::ptx
