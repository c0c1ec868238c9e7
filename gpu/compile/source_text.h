#pragma once

#include <string>
#include <string_view>

namespace blockscope {

/// True if a source file's bytes are UTF-16, which the compiler cannot read.
[[nodiscard]] bool isUtf16(std::string_view bytes);

[[nodiscard]] bool isUtf8(std::string_view bytes);

/// A source file's bytes (UTF-8, UTF-16 or Windows-1252) as UTF-8 without a byte-order mark, with \n
/// wherever the compiler sees a line end.
[[nodiscard]] std::string decodeSource(std::string_view bytes);

} // namespace blockscope
