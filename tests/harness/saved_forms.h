#pragma once

#include "gpu/platform/text_encoding.h"

#include <map>
#include <vector>

namespace blockscope {

/// `text` as other editors and systems save it in UTF-8, by the name of the form.
inline std::map<std::string, std::string> utf8FormsOf(const std::string& text) {
    const std::string crlf = encodeSourceLike(text, "\r\n");
    return {{"CRLF", crlf},
            {"byte-order mark", "\uFEFF" + text},
            {"both", "\uFEFF" + crlf},
            {"mixed line ends", std::string(text).insert(text.find('\n'), "\r")},
            {"no last line end", text.substr(0, text.size() - 1)},
            {"empty lines around", "\n\n" + text + "\r\n \t\n"}};
}

/// The same in other encodings. `text` has a letter such as é.
inline std::map<std::string, std::string> otherEncodingsOf(const std::string& text) {
    return {{"UTF-16LE", encodeSourceLike(text, std::string_view("\xFF\xFE\r\0\n\0", 6))},
            {"UTF-16BE", encodeSourceLike(text, std::string_view("\xFE\xFF\0\n", 4))},
            {"UTF-16 with no mark", encodeSourceLike(text, std::string_view("a\0", 2))},
            {"Windows-1252", encodeSourceLike(text, "\xE9\r\n")}};
}

/// For each key that starts a line of the TOML `text`: its line, its name with a letter more, and that text.
struct Misspelling {
    std::ptrdiff_t line = 0;
    std::string key;
    std::string text;
};
inline std::vector<Misspelling> misspellingsOf(const std::string& text) {
    std::vector<Misspelling> all;
    std::ptrdiff_t line = 1;
    for (std::size_t at = 0; at < text.size(); at = text.find('\n', at) + 1, ++line) {
        const std::size_t end = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_", at);
        if (text.compare(end, 3, " = ") == 0)
            all.push_back({line, text.substr(at, end - at) + "x", std::string(text).insert(end, "x")});
    }
    return all;
}

} // namespace blockscope
