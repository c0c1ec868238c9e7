#pragma once

#include <span>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace blockscope {

constexpr auto kCompilerFlagOption = "--nvcc-flag";
/// Hidden. Its value is one of the program's arguments behind one character, which keeps CLI11 from
/// dropping an empty argument or splitting "[a,b]".
constexpr auto kArgumentOption = "--program-argument";

/// Rewrites what CLI11 cannot parse: flags as nvcc spells them become `kCompilerFlagOption`, in their order,
/// and each word after `--` becomes `kArgumentOption`. Throws `Error`.
[[nodiscard]] std::vector<std::string> withProgramWordsSpelledOut(const CLI::App& command,
                                                                  std::span<const std::string> words);

} // namespace blockscope
