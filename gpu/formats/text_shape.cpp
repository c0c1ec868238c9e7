#include "gpu/formats/text_shape.h"

#include "gpu/support/wording.h"

#include <algorithm>
#include <array>

namespace blockscope {
namespace {

constexpr std::int64_t kDeepestJson = 16;
constexpr std::int64_t kMostJsonValues = 50'000'000;
/// An object keeps its keys in order, so each new one costs a search.
constexpr std::int64_t kMostJsonKeys = 20'000;
constexpr std::int64_t kDeepestToml = 32;
constexpr std::int64_t kMostTomlValues = 1'000'000;

Excess excessAt(std::string_view text, std::size_t position, std::string problem) {
    return {static_cast<std::size_t>(std::ranges::count(text.substr(0, position), '\n')) + 1,
            std::move(problem)};
}

std::string nestedOver(std::int64_t depth) {
    return "is nested over " + std::to_string(depth) + " deep";
}

/// The position of the last character of the string whose opening `quotes` are at `begin`.
std::size_t lastOfString(std::string_view text, std::size_t begin, std::string_view quotes) {
    const char quote = quotes.front();
    std::size_t at = begin + quotes.size();
    while (at < text.size() && (text[at] != quote || !text.substr(at).starts_with(quotes)))
        at += quote == '"' && text[at] == '\\' ? 2 : 1;
    // Further quotes before three that close a string belong to it.
    return quotes.size() == 1 ? at : std::min(text.find_first_not_of(quote, at), text.size()) - 1;
}

} // namespace

std::optional<Excess> findJsonExcess(std::string_view text) {
    std::array<std::int64_t, kDeepestJson + 1> keysAtDepth{};
    std::int64_t depth = 0;
    std::int64_t values = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char next = text[at];
        const bool opens = next == '[' || next == '{';
        if (next == '"')
            at = lastOfString(text, at, "\"");
        else if (opens && ++depth > kDeepestJson)
            return excessAt(text, at, nestedOver(kDeepestJson));
        else if ((opens || next == ',') && ++values > kMostJsonValues)
            return excessAt(text, at, "has over " + counted(kMostJsonValues, "value"));
        else if (next == ':' && ++keysAtDepth[depth] > kMostJsonKeys)
            return excessAt(text, at, "has an object with over " + counted(kMostJsonKeys, "key"));
        else if ((next == ']' || next == '}') && depth > 0)
            keysAtDepth[depth--] = 0;
    }
    return std::nullopt;
}

std::size_t lastOfTomlString(std::string_view text, std::size_t begin) {
    const std::string_view three = text.substr(begin, 3);
    return lastOfString(text, begin, three.substr(0, std::ranges::count(three, text[begin]) == 3 ? 3 : 1));
}

std::optional<Excess> findTomlExcess(std::string_view text) {
    std::int64_t depth = 0;
    std::int64_t dotsInKey = 0;
    std::int64_t values = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char next = text[at];
        if (next == '"' || next == '\'') {
            at = lastOfTomlString(text, at);
        } else if (next == '#') {
            at = std::min(text.find('\n', at), text.size()) - 1;
        } else if (next == '=' || next == ',' || next == '\n') {
            dotsInKey = 0;
            values += next == '\n' ? 0 : 1;
        } else if (next == '.' || next == '[' || next == '{') {
            ++(next == '.' ? dotsInKey : depth);
            ++values;
        } else if ((next == ']' || next == '}') && depth > 0) {
            --depth;
        }
        if (depth + dotsInKey > kDeepestToml)
            return excessAt(text, at, nestedOver(kDeepestToml));
        if (values > kMostTomlValues)
            return excessAt(text, at, "has over " + counted(kMostTomlValues, "value"));
    }
    return std::nullopt;
}

} // namespace blockscope
