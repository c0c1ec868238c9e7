#pragma once

#include "gpu/ptx/syntax/lexer.h"
#include "gpu/ptx/syntax/module.h"

namespace blockscope::ptx {

[[nodiscard]] Operand parseOperand(Lexer& lexer);
[[nodiscard]] std::int64_t parseInteger(Lexer& lexer);
/// What follows `=` in a declaration, with nested braces flattened.
[[nodiscard]] std::vector<Operand> parseInitializer(Lexer& lexer);

} // namespace blockscope::ptx
