#include "gpu/source/allocating_calls.h"

#include <algorithm>

namespace blockscope {
namespace {

constexpr int kDeepestMacro = 4;

std::optional<ElementType> typeInSizeof(const SourceOutline& outline, Tokens arguments,
                                        const SourceToken* place) {
    for (std::size_t i = 0; i < arguments.size(); ++i)
        if (arguments[i].text == "sizeof" && textAt(arguments, i + 1) == "(") {
            const Tokens operand = tokensBetween(arguments, i + 2, closingBracket(arguments, i + 1));
            const Variable* variable = outline.variableAt(textAt(operand, 0), place);
            if (variable != nullptr && operand.size() == 1)
                return heldTypeOf(outline, *variable);
            return textAt(operand, 0) == "*" ? std::nullopt : elementTypeOf(outline, operand, place);
        }
    return std::nullopt;
}

class CallFinder {
public:
    CallFinder(const SourceOutline& outline, Tokens statements)
        : m_outline(outline), m_statements(statements), m_tokens(statements.begin(), statements.end()) {}

    /// Those that do not end before `line`, looking into macros if there are none in the open.
    std::vector<AllocatingCall> find(const Handover& handover, std::uint32_t line) {
        std::vector<AllocatingCall> calls = findInTokens(handover, line);
        for (int depth = 0; calls.empty() && depth < kDeepestMacro; ++depth) {
            m_tokens = m_outline.macros().expandedOnce(m_tokens);
            calls = findInTokens(handover, 0);
        }
        return calls;
    }

    [[nodiscard]] bool runInTurn(std::span<const AllocatingCall> calls) const {
        int depth = 0;
        const Tokens between = tokensBetween(m_tokens, calls.front().index, calls.back().index);
        for (std::size_t i = 0; i < between.size(); ++i) {
            const bool isOnce = between[i].text == "while" && isAmong(textAt(between, i + 2), "0 false");
            if (isAmong(between[i].text, "else case ? for while") && !isOnce)
                return false;
            depth += between[i].text == "{" ? 1 : between[i].text == "}" ? -1 : 0;
        }
        return depth == 0;
    }

private:
    [[nodiscard]] const SourceToken* placeOf(std::size_t index) const {
        const auto firstExpanded =
            std::ranges::mismatch(m_statements, m_tokens, {}, &SourceToken::text, &SourceToken::text).in1;
        return &m_statements[std::min({index, static_cast<std::size_t>(firstExpanded - m_statements.begin()),
                                       m_statements.size() - 1})];
    }

    [[nodiscard]] std::vector<AllocatingCall> findInTokens(const Handover& handover,
                                                           std::uint32_t line) const {
        std::vector<AllocatingCall> calls;
        for (std::size_t i = 0; i < m_tokens.size(); ++i) {
            if (!m_tokens[i].isWord())
                continue;
            const std::size_t opening = afterTemplateArguments(m_tokens, i + 1);
            const bool hasArguments = isAmong(textAt(m_tokens, opening), "( {");
            const std::size_t end = hasArguments ? closingBracket(m_tokens, opening) : i;
            if (end < m_tokens.size() && m_tokens[end].line < line)
                continue;
            const auto target =
                handover.kind == Handover::Kind::Construction ? constructedAt(handover, i, hasArguments)
                : isAmong(m_tokens[i].text, handover.names) && (hasArguments || handover.names == "new")
                    ? std::optional(calledAt(handover, i, opening))
                    : std::nullopt;
            if (target)
                calls.push_back({*target, i, placeOf(i),
                                 typeInSizeof(m_outline, tokensBetween(m_tokens, opening, end), placeOf(i))});
        }
        return calls;
    }

    [[nodiscard]] Target calledAt(const Handover& handover, std::size_t name, std::size_t opening) const {
        if (handover.kind == Handover::Kind::Argument) {
            const std::vector<Tokens> arguments = listInBrackets(m_tokens, opening);
            return handover.argument < arguments.size() ? targetOfArgument(arguments[handover.argument])
                                                        : Target();
        }
        if (handover.kind == Handover::Kind::Method)
            return isAmong(textAt(m_tokens, name - 1), ". ->") ? targetOfMethod(m_tokens, name)
                                                               : Target{"this", ""};
        while (isAmong(textAt(m_tokens, name - 1), ". ->") && name >= 2)
            name -= 2;
        return targetOfValue(m_tokens, name);
    }

    /// Empty unless the word at `index` constructs an object of one of the classes.
    [[nodiscard]] std::optional<Target> constructedAt(const Handover& handover, std::size_t index,
                                                      bool hasArguments) const {
        const std::string_view word = m_tokens[index].text;
        const Tokens name = tokensBetween(m_tokens, index, afterTemplateArguments(m_tokens, index + 1));
        if (hasArguments && (isAmong(word, handover.names) || isAmong(word, "make_unique make_shared")) &&
            mentions(name, handover.names))
            return targetOfValue(m_tokens, index);
        const Variable* variable = m_outline.variableAt(word, placeOf(index));
        if (variable == nullptr || variable->stars > 0 || variable->isReference ||
            !hasClass(*variable, handover.names))
            return std::nullopt;
        const std::string_view next = textAt(m_tokens, index + 1);
        const bool isDeclaredHere = variable->name->text.data() == word.data();
        const bool isMade =
            isDeclaredHere ? isAmong(next, "( {") || handover.names != kLibraryContainers ||
                                 !variable->initializer.empty()
                           : isAmong(next, "( { =") ||
                                 (next == "." && isAmong(textAt(m_tokens, index + 2),
                                                         "resize reserve assign push_back emplace_back"));
        // In `Class a = Class(n)` it is the right side that counts.
        if (!isMade || (isDeclaredHere && mentions(variable->initializer, handover.names)))
            return std::nullopt;
        return Target{std::string(word), ""};
    }

    [[nodiscard]] bool hasClass(const Variable& variable, std::string_view names) const {
        return mentions(variable.type, names) ||
               std::ranges::any_of(variable.type, [&](const SourceToken& token) {
                   const Variable* alias = m_outline.variableAt(token.text, variable.name);
                   return alias != nullptr && mentions(alias->type, names);
               });
    }

    const SourceOutline& m_outline;
    Tokens m_statements;
    /// The statements, with macros expanded so far.
    std::vector<SourceToken> m_tokens;
};

} // namespace

AllocatingCalls findAllocatingCalls(const SourceOutline& outline, const SourcePosition& frame,
                                    const Handover& handover) {
    const Tokens statements = outline.statementsAt(frame);
    if (statements.empty())
        return {};
    CallFinder finder(outline, statements);
    std::vector<AllocatingCall> calls = finder.find(handover, frame.line);
    const bool runInTurn = calls.empty() || finder.runInTurn(calls);
    return {std::move(calls), runInTurn};
}

} // namespace blockscope
