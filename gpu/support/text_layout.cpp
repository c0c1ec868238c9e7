#include "gpu/support/text_layout.h"

#include "gpu/support/wording.h"

#include <algorithm>
#include <array>
#include <bit>
#include <sstream>

namespace blockscope {
namespace {

constexpr std::size_t kTerminalColumns = 96;
constexpr std::size_t kTabColumns = 8;
constexpr std::size_t kWidestQuotedLine = 200;
constexpr std::size_t kFirstQuotedLines = 20;
constexpr std::size_t kLastQuotedLines = 10;

/// Counts characters, not the bytes that continue one in UTF-8.
std::size_t displayWidth(const std::string& text) {
    return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0) != 0x80; });
}

/// The bytes of the character that starts `text`; 0 if it is broken, or is not safe to print.
std::size_t printableBytes(std::string_view text) {
    const auto lead = static_cast<unsigned char>(text.front());
    const auto bytes = static_cast<std::size_t>(std::countl_one(lead));
    if (bytes == 0)
        return lead >= 0x20 && lead != 0x7F ? 1 : 0;
    if (bytes == 1 || bytes > 4 || bytes > text.size())
        return 0;
    char32_t code = lead & (0x7FU >> bytes);
    for (const unsigned char byte : text.substr(1, bytes - 1)) {
        if ((byte & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (byte & 0x3FU);
    }
    // Lower codes have a shorter spelling, or are the second set of control codes.
    constexpr std::array<char32_t, 3> kLowestCode{0xA0, 0x800, 0x10000};
    const bool isValid =
        code >= kLowestCode[bytes - 2] && code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF);
    const bool movesText = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    return isValid && !movesText ? bytes : 0;
}

} // namespace

std::string printable(std::string_view text) {
    return clipped(text, std::string::npos);
}

std::string clipped(std::string_view text, std::size_t width) {
    std::string shown;
    for (std::size_t column = 0; !text.empty() && column < width;) {
        const std::size_t bytes = printableBytes(text);
        const auto byte = static_cast<unsigned char>(text.front());
        const std::string piece = bytes > 0      ? std::string(text.substr(0, bytes))
                                  : byte == '\t' ? std::string(kTabColumns - column % kTabColumns, ' ')
                                                 : std::string{'\\', 'x', "0123456789abcdef"[byte >> 4],
                                                               "0123456789abcdef"[byte & 15]};
        shown += piece;
        column += displayWidth(piece);
        text.remove_prefix(std::max<std::size_t>(bytes, 1));
    }
    return text.empty() ? shown : shown + "...";
}

std::vector<std::string_view> textLines(std::string_view text) {
    std::vector<std::string_view> lines;
    while (!text.empty()) {
        const std::string_view line = text.substr(0, text.find('\n'));
        lines.push_back(line.ends_with('\r') ? line.substr(0, line.size() - 1) : line);
        text.remove_prefix(std::min(line.size() + 1, text.size()));
    }
    return lines;
}

std::string placeText(const std::string& file, std::uint32_t line) {
    return line == 0 ? file : file + ":" + std::to_string(line);
}

std::string tabulated(std::vector<TextRow> rows, std::size_t indent) {
    for (TextRow& row : rows)
        std::ranges::transform(row, row.begin(), printable);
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
    return tabulated(std::move(lines), indent);
}

std::string quotedLines(std::string_view text) {
    const std::vector<std::string_view> lines = textLines(text);
    std::vector<TextRow> rows;
    for (std::size_t i = 0; i < lines.size(); ++i) {
        if (i == kFirstQuotedLines && lines.size() > i + 1 + kLastQuotedLines) {
            const std::size_t leftOut = lines.size() - i - kLastQuotedLines;
            rows.push_back({"... " + counted(leftOut, "more line") + "; --json has them all"});
            i += leftOut;
        }
        rows.push_back({"| " + clipped(lines[i], kWidestQuotedLine)});
    }
    return tabulated(std::move(rows), 2);
}

std::string quotedSection(const std::string& heading, std::string_view text) {
    return text.empty() ? "" : "\n" + heading + ":\n" + quotedLines(text);
}

} // namespace blockscope
