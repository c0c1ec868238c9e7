#include "app/session/lesson/toml_fields.h"

#include <QJsonArray>
#include <QJsonDocument>

#include <charconv>
#include <cmath>

namespace blockscope::tomlfields {

std::string quoted(const std::string& text) {
    // A JSON string is a TOML string too, but for the delete character.
    QByteArray json = QJsonDocument(QJsonArray{QString::fromStdString(text)}).toJson(QJsonDocument::Compact);
    return json.replace('\x7f', "\\u007f").mid(1).chopped(1).toStdString();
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
