#include "gpu/runner/text_layout.h"

#include <algorithm>
#include <sstream>

namespace blockscope {
namespace {

constexpr std::size_t kTerminalColumns = 96;

/// Counts characters, not the bytes that continue one in UTF-8.
std::size_t displayWidth(const std::string& text) {
    return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0) != 0x80; });
}

} // namespace

std::string tabulated(const std::vector<TextRow>& rows, std::size_t indent) {
    std::vector<std::size_t> widths;
    for (const TextRow& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t i = 0; i + 1 < row.size(); ++i)
            widths[i] = std::max(widths[i], displayWidth(row[i]));
    }
    std::string text;
    for (const TextRow& row : rows) {
        std::string line(indent, ' ');
        for (std::size_t i = 0; i < row.size(); ++i)
            line += row[i] + std::string(i + 1 < row.size() ? widths[i] - displayWidth(row[i]) + 2 : 0, ' ');
        text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
    }
    return text;
}

std::string wrapped(const std::string& text, std::size_t indent) {
    std::istringstream words(text);
    std::vector<TextRow> lines;
    for (std::string word; words >> word;) {
        if (lines.empty() ||
            indent + displayWidth(lines.back()[0]) + 1 + displayWidth(word) > kTerminalColumns)
            lines.push_back({word});
        else
            lines.back()[0] += " " + word;
    }
    return tabulated(lines, indent);
}

} // namespace blockscope
