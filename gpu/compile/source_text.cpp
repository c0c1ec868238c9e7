#include "gpu/compile/source_text.h"

#include "gpu/files/whole_file.h"

#include <algorithm>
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

/// Appends the start of `bytes` that is valid in `encoding` to `text` as UTF-8, and drops it from `bytes`.
void convertValidStart(const char* encoding, std::string_view& bytes, std::string& text) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if (reinterpret_cast<std::intptr_t>(converter) == -1)
        return;
    std::string converted(3 * bytes.size(), '\0');
    char* input = const_cast<char*>(bytes.data());
    char* output = converted.data();
    std::size_t inputLeft = bytes.size();
    std::size_t outputLeft = converted.size();
    iconv(converter, &input, &inputLeft, &output, &outputLeft);
    iconv_close(converter);
    text.append(converted.data(), output);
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

std::string decodeSource(std::string_view bytes) {
    std::string text;
    if (const char* encoding = utf16Encoding(bytes)) {
        text = toUtf8(encoding, bytes, 2);
    } else {
        convertValidStart("UTF-8", bytes, text);
        text += toUtf8("WINDOWS-1252", bytes, 1);
    }
    text = withPlainLineEnds(text);
    std::ranges::replace(text, '\r', '\n');
    return text;
}

} // namespace blockscope
