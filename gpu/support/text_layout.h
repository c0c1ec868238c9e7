#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace blockscope {

using TextRow = std::vector<std::string>;

/// `text` as one line that a terminal shows and does not obey. Tabs become spaces; other control codes,
/// marks that turn the text's direction and broken UTF-8 are spelled as in "\x1b".
[[nodiscard]] std::string printable(std::string_view text);

/// `printable(text)`, ending in "..." if it has more than `width` characters.
[[nodiscard]] std::string clipped(std::string_view text, std::size_t width);

/// Without their line ends, which may be those of Windows. They point into `text`.
[[nodiscard]] std::vector<std::string_view> textLines(std::string_view text);

/// "lab3.cu:12", or what is known of it.
[[nodiscard]] std::string placeText(const std::string& file, std::uint32_t line);

/// Lines of left-aligned, printable columns, two spaces apart. Rows may differ in length.
[[nodiscard]] std::string tabulated(std::vector<TextRow> rows, std::size_t indent = 0);

/// `text` as indented, printable lines that fit a terminal.
[[nodiscard]] std::string wrapped(const std::string& text, std::size_t indent = 0);

/// The first and last lines of text that is not ours, each behind a bar, so that none passes for a verdict.
[[nodiscard]] std::string quotedLines(std::string_view text);

/// `quotedLines` under a blank line and a heading; empty if `text` is.
[[nodiscard]] std::string quotedSection(const std::string& heading, std::string_view text);

} // namespace blockscope
