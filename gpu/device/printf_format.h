#pragma once

#include "gpu/support/bytes.h"

#include <cstdint>
#include <functional>
#include <string>

namespace blockscope {

struct PrintedText {
    std::string text;
    /// How many arguments the format took.
    std::size_t argumentCount = 0;
};

/// What a kernel's printf prints. `arguments` are packed as `vprintf` takes them, each aligned to its size;
/// those that are missing count as 0. `stringAt` gives the text for a `%s`.
[[nodiscard]] PrintedText formatPrintf(std::string_view format, std::span<const std::byte> arguments,
                                       const std::function<std::string(std::uint64_t address)>& stringAt);

/// The characters that `format` prints whatever its arguments are.
[[nodiscard]] std::string literalTextOf(std::string_view format);

} // namespace blockscope
