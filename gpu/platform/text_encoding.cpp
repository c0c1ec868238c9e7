#include "gpu/platform/text_encoding.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>

#include <iconv.h>

namespace blockscope {
namespace {

/// Null if `bytes` are not UTF-16. Without a byte-order mark, source text still starts with ASCII.
const char* utf16Encoding(std::string_view bytes) {
    if (bytes.size() < 2)
        return nullptr;
    if (bytes.starts_with("\xFF\xFE") || (bytes[0] != '\0' && bytes[1] == '\0'))
        return "UTF-16LE";
    if (bytes.starts_with("\xFE\xFF") || (bytes[0] == '\0' && bytes[1] != '\0'))
        return "UTF-16BE";
    return nullptr;
}

/// Appends the start of `bytes` that is valid in `encoding` to `text` in `wanted`, and drops it from `bytes`.
void convertValidStart(const char* encoding, std::string_view& bytes, std::string& text,
                       const char* wanted = "UTF-8") {
    iconv_t converter = iconv_open(wanted, encoding);
    if (reinterpret_cast<std::intptr_t>(converter) == -1)
        return;
    char* input = const_cast<char*>(bytes.data());
    std::size_t inputLeft = bytes.size();
    for (bool isFull = true; isFull;) {
        std::array<char, 4096> piece{};
        char* output = piece.data();
        std::size_t outputLeft = piece.size();
        isFull = iconv(converter, &input, &inputLeft, &output, &outputLeft) == static_cast<std::size_t>(-1) &&
                 errno == E2BIG;
        text.append(piece.data(), output);
    }
    iconv_close(converter);
    bytes.remove_prefix(bytes.size() - inputLeft);
}

std::string toUtf8(const char* encoding, std::string_view bytes, std::size_t unitBytes) {
    std::string text;
    for (convertValidStart(encoding, bytes, text); !bytes.empty(); convertValidStart(encoding, bytes, text)) {
        text += "\uFFFD";
        bytes.remove_prefix(std::min(unitBytes, bytes.size()));
    }
    return text;
}

std::string_view commonestLineEnd(std::string_view text) {
    std::ptrdiff_t pairs = 0;
    for (std::size_t at = 0; (at = text.find("\r\n", at)) != std::string_view::npos; ++at)
        ++pairs;
    const std::ptrdiff_t feeds = std::ranges::count(text, '\n') - pairs;
    const std::ptrdiff_t returns = std::ranges::count(text, '\r') - pairs;
    return feeds >= std::max(pairs, returns) ? "\n" : pairs >= returns ? "\r\n" : "\r";
}

} // namespace

bool isUtf16(std::string_view bytes) {
    return utf16Encoding(bytes) != nullptr;
}

bool isUtf8(std::string_view bytes) {
    std::string text;
    const bool isWide = isUtf16(bytes);
    convertValidStart("UTF-8", bytes, text);
    return bytes.empty() && !isWide;
}

std::string withUnixLineEnds(std::string_view text) {
    constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
    if (text.starts_with(kByteOrderMark))
        text.remove_prefix(kByteOrderMark.size());
    std::string kept;
    kept.reserve(text.size());
    for (std::size_t i = 0; i < text.size(); ++i)
        if (text.substr(i, 2) != "\r\n")
            kept += text[i];
    return kept;
}

std::string decodeSource(std::string_view bytes) {
    std::string text;
    if (const char* encoding = utf16Encoding(bytes)) {
        text = toUtf8(encoding, bytes, 2);
    } else {
        convertValidStart("UTF-8", bytes, text);
        text += toUtf8("WINDOWS-1252", bytes, 1);
    }
    text = withUnixLineEnds(text);
    std::ranges::replace(text, '\r', '\n');
    return text;
}

std::string encodeSourceLike(std::string_view text, std::string_view model) {
    constexpr std::string_view kMark = "\uFEFF";
    const char* const wide = utf16Encoding(model);
    const std::string old = wide != nullptr ? toUtf8(wide, model, 2) : std::string(model);
    const std::string_view lineEnd = commonestLineEnd(old);
    std::string utf8(old.starts_with(kMark) ? kMark : "");
    for (const char& each : text)
        utf8 += each == '\n' ? lineEnd : std::string_view(&each, 1);
    if (isUtf8(model))
        return utf8;
    std::string_view left = utf8;
    std::string bytes;
    convertValidStart("UTF-8", left, bytes, wide != nullptr ? wide : "WINDOWS-1252");
    return left.empty() ? bytes : utf8;
}

} // namespace blockscope
