#include "widgets/source/source_statements.h"

#include "gpu/source/tokens.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace blockscope {
namespace {

/// True if what follows the subscript or the name that ends before `next` only assigns to it.
bool isAssignedAt(Tokens statement, std::size_t next) {
    while (isAmong(textAt(statement, next), "[ . ->"))
        next = textAt(statement, next) == "[" ? closingBracket(statement, next) + 1 : next + 2;
    return textAt(statement, next) == "=" && textAt(statement, next + 1) != "=";
}

bool seemsToReadMemory(Tokens statement) {
    for (std::size_t i = 0; i < statement.size(); ++i) {
        if (!statement[i].isWord())
            continue;
        const std::string_view before = textAt(statement, i - 1);
        const bool isDeclared = i > 0 && statement[i - 1].isWord() && before != "return";
        const bool isSubscripted = textAt(statement, i + 1) == "[" && before != "&" && !isDeclared;
        const bool isDereferenced = before == "*" && (i == 1 || isAmong(textAt(statement, i - 2), "( = ! ,"));
        if ((isSubscripted || isDereferenced) && !isAssignedAt(statement, i + 1))
            return true;
    }
    return false;
}

bool isControlWord(std::string_view word) {
    return isAmong(word, "if for while switch");
}

/// The index after the statement that starts at `first`.
std::size_t endOfStatementAt(Tokens body, std::size_t first) {
    if (isControlWord(body[first].text) && textAt(body, first + 1) == "(")
        return std::min(closingBracket(body, first + 1) + 1, body.size());
    std::size_t next = first;
    while (next < body.size() && !isAmong(body[next].text, "; { } else do"))
        next = isAmong(body[next].text, "( [") ? closingBracket(body, next) + 1 : next + 1;
    return std::clamp(next, first + 1, body.size());
}

/// The same, with all that the statement controls.
std::size_t endOfWholeStatementAt(Tokens body, std::size_t first) {
    while (first < body.size() && isControlWord(body[first].text))
        first = endOfStatementAt(body, first);
    if (first >= body.size())
        return body.size();
    return body[first].text == "{" ? std::min(closingBracket(body, first) + 1, body.size())
                                   : endOfStatementAt(body, first);
}

/// The index of the brace that opens the body; `tokens.size()` if there is no such function.
std::size_t openingOfBody(Tokens tokens, std::string_view name, std::uint32_t line) {
    // A template's head or the return type may stand on the lines before the name.
    constexpr std::uint32_t kLongestHead = 3;
    std::size_t at = std::ranges::lower_bound(tokens, line, {}, &SourceToken::line) - tokens.begin();
    while (at < tokens.size() && tokens[at].text != name && !isAmong(tokens[at].text, "; {"))
        ++at;
    if (textAt(tokens, at) != name || tokens[at].line > line + kLongestHead || tokens[at].directiveLine != 0)
        return tokens.size();
    while (at < tokens.size() && !isAmong(tokens[at].text, "; {"))
        at = tokens[at].text == "(" ? closingBracket(tokens, at) + 1 : at + 1;
    return textAt(tokens, at) == "{" ? at : tokens.size();
}

struct DefinedFunction {
    std::string_view name;
    /// From `__global__` or `__device__` to the closing brace.
    Tokens tokens;
    DeviceFunctionLines lines;
};

/// Empty for a macro with no parameters, which is often a size that the reader needs.
std::optional<DefinedFunction> macroAt(Tokens tokens, std::size_t at) {
    const std::uint32_t line = tokens[at].directiveLine;
    if (line == 0 || tokens[at].text != "#" || textAt(tokens, at + 1) != "define" ||
        textAt(tokens, at + 3) != "(" || tokens[at + 2].text.end() != tokens[at + 3].text.begin())
        return std::nullopt;
    std::size_t end = at;
    while (end < tokens.size() && tokens[end].directiveLine == line)
        ++end;
    return DefinedFunction{
        tokens[at + 2].text,
        tokensBetween(tokens, at, end),
        {at > 0 ? std::min(tokens[at - 1].line + 1, line) : line, line, tokens[end - 1].line}};
}

/// Empty for an operator or a lambda too, since no name shows whether those are used.
std::optional<DefinedFunction> deviceFunctionAt(Tokens tokens, std::size_t word) {
    if (!isAmong(tokens[word].text, "__global__ __device__") || tokens[word].directiveLine != 0)
        return std::nullopt;
    // The name stands before the last parentheses: earlier ones belong to attributes.
    std::string_view name;
    std::size_t at = word;
    for (; at < tokens.size() && !isAmong(tokens[at].text, "; { = : operator"); ++at) {
        if (tokens[at].text == "(") {
            name = at > word + 1 && tokens[at - 1].isWord() ? tokens[at - 1].text : std::string_view();
            at = closingBracket(tokens, at);
        }
    }
    if (textAt(tokens, at) != "{" || name.empty() || closingBracket(tokens, at) >= tokens.size())
        return std::nullopt;
    std::size_t head = word;
    while (head > 0 && tokens[head - 1].directiveLine == 0 && !isAmong(tokens[head - 1].text, "; { } :"))
        --head;
    const std::size_t closing = closingBracket(tokens, at);
    const std::uint32_t first =
        head > 0 ? std::min(tokens[head - 1].line + 1, tokens[head].line) : tokens[head].line;
    return DefinedFunction{
        name,
        tokensBetween(tokens, word, closing + 1),
        {first, tokens[head].line, tokens[closing].line, tokens[word].text == "__global__"}};
}

} // namespace

FunctionBody functionBodyAt(std::span<const SourceToken> tokens, std::string_view name, std::uint32_t line) {
    const std::size_t opening = openingOfBody(tokens, name.substr(0, name.find('<')), line);
    const std::size_t closing = opening < tokens.size() ? closingBracket(tokens, opening) : opening;
    if (closing >= tokens.size())
        return {};
    std::vector<SourceToken> body;
    std::ranges::copy_if(tokensBetween(tokens, opening + 1, closing), std::back_inserter(body),
                         [](const SourceToken& token) { return token.directiveLine == 0; });
    FunctionBody function{.lastLine = tokens[closing].line};
    for (std::size_t first = 0; first < body.size();) {
        const Tokens statement = tokensBetween(body, first, endOfStatementAt(body, first));
        const std::size_t end =
            isControlWord(body[first].text) ? endOfWholeStatementAt(body, first) : first + statement.size();
        first += statement.size();
        // A constant goes straight into the instructions that use it.
        const bool setsConstant = statement.back().kind == SourceToken::Kind::Number &&
                                  textAt(statement, statement.size() - 2) == "=" &&
                                  !mentions(statement, "[ * -> + - (");
        if (mentions(statement, "( = + -") && !setsConstant &&
            !mentions(statement, "constexpr using typedef static_assert __shared__ extern"))
            function.statements.push_back({statement.front().line, statement.back().line,
                                           isAmong(statement.front().text, "for while"),
                                           seemsToReadMemory(statement), body[end - 1].line});
    }
    return function;
}

std::vector<DeviceFunctionLines> deviceFunctionsIn(std::span<const SourceToken> tokens,
                                                   const std::set<std::uint32_t>& linesRun) {
    std::vector<DefinedFunction> functions;
    std::set<std::string_view> named;
    for (std::size_t at = 0; at < tokens.size(); ++at) {
        if (const auto function =
                tokens[at].directiveLine != 0 ? macroAt(tokens, at) : deviceFunctionAt(tokens, at)) {
            functions.push_back(*function);
            at += function->tokens.size() - 1;
        } else {
            named.insert(tokens[at].text);
        }
    }
    for (bool hasGrown = true; std::exchange(hasGrown, false);) {
        for (DefinedFunction& function : functions) {
            DeviceFunctionLines& lines = function.lines;
            const bool hasRun = linesRun.lower_bound(lines.head) != linesRun.upper_bound(lines.last);
            if (lines.isUsed || !(hasRun || (!lines.isKernel && named.contains(function.name))))
                continue;
            lines.isUsed = hasGrown = true;
            for (const SourceToken& token : function.tokens)
                named.insert(token.text);
        }
    }
    std::vector<DeviceFunctionLines> lines;
    std::ranges::transform(functions, std::back_inserter(lines), &DefinedFunction::lines);
    return lines;
}

} // namespace blockscope
