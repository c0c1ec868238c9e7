#pragma once

#include "gpu/ptx/syntax/module.h"

namespace blockscope::ptx {

/// What the source calls a function or variable: "_Z3sumILi256EEvPf" gives "sum<256>", and a function's
/// own `__shared__` array gives just the array's name.
[[nodiscard]] std::string sourceName(const std::string& symbol);

/// True for the tables of constants that cuRAND and the math library put into a module.
[[nodiscard]] bool isToolkitTable(std::string_view symbol);

/// The kernel with that source name or symbol. Throws `Error`, listing the kernels, if there is not just one.
[[nodiscard]] const Function& findKernel(const Module& module, const std::string& name);

/// "file.cu:12", or the PTX line where the source line is unknown.
[[nodiscard]] std::string placeOf(const Instruction& instruction,
                                  const std::map<std::uint32_t, std::string>& files);

} // namespace blockscope::ptx
