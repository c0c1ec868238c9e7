#pragma once

#include <string>
#include <string_view>

namespace blockscope {

/// True if a source file's bytes are UTF-16, which the compiler cannot read.
[[nodiscard]] bool isUtf16(std::string_view bytes);

[[nodiscard]] bool isUtf8(std::string_view bytes);

/// `text` without a UTF-8 byte-order mark, and with \n for every \r\n.
[[nodiscard]] std::string withUnixLineEnds(std::string_view text);

/// A source file's bytes (UTF-8, UTF-16 or Windows-1252) as UTF-8 without a byte-order mark, with \n
/// wherever the compiler sees a line end.
[[nodiscard]] std::string decodeSource(std::string_view bytes);

/// `text` with the encoding, the byte-order mark and the commonest line end of `model`, which is
/// what the file held before. It is UTF-8 if Windows-1252 lacks one of its characters.
[[nodiscard]] std::string encodeSourceLike(std::string_view text, std::string_view model);

} // namespace blockscope
