#include "gpu/formats/toml_fields.h"

#include "gpu/formats/json_fields.h"

#include <charconv>
#include <cmath>

namespace blockscope::tomlfields {

std::string quoted(const std::string& text) {
    // A JSON string is a TOML string too, but for the delete character.
    std::string result;
    for (const char character : json::toText(text))
        result += character == '\x7f' ? "\\u007f" : std::string(1, character);
    return result;
}

std::string numberText(double number) {
    std::array<char, 32> digits{};
    char* const end = digits.data() + digits.size();
    // With neither point nor exponent it is an integer to TOML, and those have 64 bits.
    return {digits.data(),
            std::abs(number) < 1e15
                ? std::to_chars(digits.data(), end, number).ptr
                : std::to_chars(digits.data(), end, number, std::chars_format::scientific).ptr};
}

std::string joined(const std::vector<std::string>& parts, const char* open, const char* close) {
    std::string text = open;
    for (const std::string& part : parts)
        text += (&part == parts.data() ? "" : ", ") + part;
    return text + close;
}

} // namespace blockscope::tomlfields
