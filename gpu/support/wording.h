#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace blockscope {

/// 4096 gives "4,096", whatever the locale.
[[nodiscard]] std::string withThousands(std::int64_t number);

/// "1 block", "1,024 blocks". The plural adds an s.
[[nodiscard]] std::string counted(std::int64_t number, std::string_view noun);

/// "a", "a and b", "a, b and c".
[[nodiscard]] std::string listed(std::span<const std::string> items, std::string_view conjunction = "and");

/// The same for the first five: "a, b, c, d, e and 2 more".
[[nodiscard]] std::string listedFew(std::vector<std::string> items);

} // namespace blockscope
