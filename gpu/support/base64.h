#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace blockscope {

/// RFC 4648, with padding and no line breaks. Both take less than 1 GiB.
[[nodiscard]] std::string toBase64(std::string_view bytes);

/// Empty if `text` is no base64.
[[nodiscard]] std::optional<std::string> fromBase64(std::string_view text);

} // namespace blockscope
