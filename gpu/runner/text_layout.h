#pragma once

#include <string>
#include <vector>

namespace blockscope {

using TextRow = std::vector<std::string>;

/// Lines of left-aligned columns, two spaces apart. Rows may differ in length.
[[nodiscard]] std::string tabulated(const std::vector<TextRow>& rows, std::size_t indent = 0);

/// `text` as indented lines that fit a terminal.
[[nodiscard]] std::string wrapped(const std::string& text, std::size_t indent = 0);

} // namespace blockscope
