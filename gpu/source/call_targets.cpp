#include "gpu/source/call_targets.h"

namespace blockscope {
namespace {

constexpr std::string_view kCastWords =
    "reinterpret_cast static_cast const_cast device_pointer_cast addressof";

Target targetOfPath(Tokens path) {
    if (textAt(path, 0) == "this")
        path = tokensBetween(path, 2, path.size());
    if (path.empty() || !path[0].isWord())
        return {};
    for (std::size_t i = 1; i < path.size(); ++i) {
        if (path[i].text == "[")
            i = closingBracket(path, i);
        else if (!isAmong(path[i].text, ". -> ::") || ++i == path.size() || !path[i].isWord())
            return {};
    }
    return {std::string(path[0].text), spellingOf(path.subspan(1))};
}

/// The target whose last token is at `last`.
Target targetEndingAt(Tokens statement, std::size_t last) {
    std::size_t first = last;
    while (first < statement.size()) {
        if (statement[first].text == "]") {
            const std::size_t opening = openingBracket(statement, first);
            first = opening == statement.size() ? opening : opening - 1;
        } else if (statement[first].isWord() && isAmong(textAt(statement, first - 1), ". ->") && first >= 2 &&
                   (statement[first - 2].isWord() || statement[first - 2].text == "]")) {
            first -= 2;
        } else {
            break;
        }
    }
    return targetOfPath(tokensBetween(statement, first, last + 1));
}

/// The first index of the qualified name whose last part is at `index`.
std::size_t qualifiedBegin(Tokens statement, std::size_t index) {
    while (textAt(statement, index - 1) == "::")
        index -= index >= 2 && statement[index - 2].isWord() ? 2 : 1;
    return index;
}

} // namespace

Target targetOfArgument(Tokens argument) {
    while (!argument.empty()) {
        if (isAmong(argument[0].text, "& *")) {
            argument = argument.subspan(1);
        } else if (textAt(argument, 1) == "::" && isAmong(textAt(argument, 2), kCastWords)) {
            argument = argument.subspan(2);
        } else if (isAmong(argument[0].text, kCastWords)) {
            argument = tokensBetween(argument, afterTemplateArguments(argument, 1), argument.size());
        } else if (argument[0].text != "(") {
            break;
        } else if (const std::size_t closing = closingBracket(argument, 0); closing + 1 >= argument.size()) {
            argument = tokensBetween(argument, 1, closing);
        } else if (isAmong(argument[closing + 1].text, ". -> [")) {
            // As a macro leaves it: `(grid).cells`, or `(*grid).cells`.
            Target target = targetOfArgument(argument.first(closing + 1));
            target.rest += spellingOf(argument.subspan(closing + 1));
            return target;
        } else {
            argument = argument.subspan(closing + 1); // A cast.
        }
    }
    // `buffers + i` is `&buffers[i]`.
    if (argument.size() == 3 && argument[0].isWord() && argument[1].text == "+")
        return {std::string(argument[0].text), "[" + std::string(argument[2].text) + "]"};
    return targetOfPath(argument);
}

Target targetOfValue(Tokens statement, std::size_t index) {
    for (std::size_t before = qualifiedBegin(statement, index) - 1; before < statement.size();) {
        const std::string_view text = statement[before].text;
        const std::size_t name = before - 1;
        std::size_t begin = statement.size(); // Of a cast or a conversion around the value.
        if (text == "=" && textAt(statement, name) == "]" &&
            textAt(statement, openingBracket(statement, name) - 1) == ")")
            return targetEndingAt(statement, openingBracket(statement, name) - 2); // float (*rows)[16] = ...
        if (text == "=")
            return targetEndingAt(statement, name);
        if (text == "return")
            return {"return", ""};
        if (text == ")") {
            begin = openingBracket(statement, before);
        } else if (text == "new" || (isAmong(text, "( {") && name < statement.size() &&
                                     !statement[name].isWord() && statement[name].text != ">")) {
            begin = before;
        } else if (!isAmong(text, "( {") || name >= statement.size()) {
            return {};
        } else if (statement[name].text == ">") {
            const std::size_t angle = openingAngle(statement, name);
            begin = angle == statement.size() || angle == 0 ? statement.size()
                                                            : qualifiedBegin(statement, angle - 1);
        } else if (isAmong(statement[name].text, kCastWords)) {
            begin = qualifiedBegin(statement, name);
        } else if (isAmong(statement[name].text, "reset push_back emplace_back")) {
            return targetOfMethod(statement, name);
        } else {
            // A declaration or a member's initializer, rather than a call.
            const bool isDeclared =
                name > 0 &&
                (isAmong(statement[name - 1].text, "> * : ,") ||
                 (statement[name - 1].isWord() && !isAmong(statement[name - 1].text, "return else do new")));
            return isDeclared ? Target{std::string(statement[name].text), ""} : Target();
        }
        before = begin == statement.size() ? begin : begin - 1;
    }
    return {};
}

Target targetOfMethod(Tokens statement, std::size_t index) {
    return isAmong(textAt(statement, index - 1), ". ->") ? targetEndingAt(statement, index - 2) : Target();
}

} // namespace blockscope
