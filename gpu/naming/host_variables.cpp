#include "gpu/naming/host_variables.h"

#include "gpu/naming/call_targets.h"
#include "gpu/naming/source_constants.h"

#include <algorithm>

namespace blockscope {
namespace {

constexpr std::string_view kAllocatingCalls =
    "cudaMalloc cudaMallocManaged cudaMallocHost cudaHostAlloc cudaMallocPitch cudaMalloc3D cudaMallocAsync "
    "cudaMallocFromPoolAsync cudaHostRegister";
constexpr std::string_view kLibraryContainers = "device_vector universal_vector";
constexpr int kDeepestMacro = 4;

/// How a callee hands over the pointer that it made.
struct Handover {
    enum class Way : std::uint8_t { Argument, Result, Construction, Method };

    Way way = Way::Argument;
    /// Of the function or, for a construction, of the class; several have spaces between.
    std::string_view names;
    std::size_t argument = 0;
    /// What leads from the caller's variable to the pointer, such as ".cells".
    std::string rest;
};

struct AllocatingCall {
    Target target;
    /// Where in the statements it stands.
    std::size_t index = 0;
    /// Its token in the source, or that of the macro that makes it.
    const SourceToken* place = nullptr;
    std::optional<ElementType> sizeofType;
};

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

/// Finds the calls that one frame of a stack may stand for.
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

    /// True if each of `calls` is made whenever the first is, and as often.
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
                handover.way == Handover::Way::Construction ? constructedAt(handover, i, hasArguments)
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
        if (handover.way == Handover::Way::Argument) {
            const std::vector<Tokens> arguments = listInBrackets(m_tokens, opening);
            return handover.argument < arguments.size() ? targetOfArgument(arguments[handover.argument])
                                                        : Target();
        }
        if (handover.way == Handover::Way::Method)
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

/// Where an allocation is known to be, in one frame.
struct Holder {
    Target target;
    const FunctionOutline* function = nullptr;
    /// Where it was put there.
    const SourceToken* place = nullptr;
};

bool isLocalOf(const Variable* variable, const FunctionOutline& function) {
    return variable != nullptr && isWithin(variable->name, function.tokens);
}

/// The index of the parameter through which a function writes to its caller's variable.
std::optional<std::size_t> outParameterOf(const FunctionOutline& function, const Target& target) {
    for (std::size_t i = 0; i < function.parameters.size(); ++i)
        if (const Declaration& parameter = function.parameters[i];
            parameter.name != nullptr && parameter.name->text == target.root) {
            const int levels = parameter.stars + static_cast<int>(parameter.dimensions.size());
            if (parameter.isReference || levels > 1 || (levels == 1 && !target.rest.empty()))
                return i;
        }
    return std::nullopt;
}

/// The statements after the holder's that end with its variable, each up to that last word.
std::vector<Tokens> statementsEndingWith(const Holder& holder) {
    const Tokens body = holder.function->tokens;
    std::vector<Tokens> statements;
    for (std::size_t i = 0, begin = 0; i < body.size(); ++i) {
        begin = isAmong(body[i].text, "; }") || (body[i].text == "{" && textAt(body, begin) != "return")
                    ? i + 1
                    : begin;
        if (body[i].text != holder.target.root || &body[i] <= holder.place)
            continue;
        std::size_t after = i + 1;
        while (isAmong(textAt(body, after), ") }"))
            ++after;
        if (textAt(body, after) == ";" || (textAt(body, after) == "," && textAt(body, begin) == "return"))
            statements.push_back(tokensBetween(body, begin, i + 1));
    }
    return statements;
}

bool isReturned(const Holder& holder) {
    const bool returnsPointer = mentions(holder.function->lead, "* unique_ptr shared_ptr");
    return holder.target.root == "return" ||
           std::ranges::any_of(statementsEndingWith(holder), [&](Tokens statement) {
               return statement[0].text == "return" && (statement.size() == 2 || returnsPointer ||
                                                        mentions(statement, "* unique_ptr shared_ptr"));
           });
}

/// A local that only passes the pointer on, as in `void* p; cudaMalloc(&p, n); *out = (float*)p;`, gives way
/// to what it is assigned to.
void skipTemporary(const SourceOutline& outline, Holder& holder) {
    const Variable* variable = outline.variableAt(holder.target.root, holder.place);
    if (!holder.target.rest.empty() || !isLocalOf(variable, *holder.function) ||
        outParameterOf(*holder.function, holder.target))
        return;
    for (const Tokens statement : statementsEndingWith(holder)) {
        const Target next = targetOfValue(statement, statement.size() - 1);
        const Variable* receiver = outline.variableAt(next.root, &statement.back());
        if (next.isKnown() && receiver != nullptr && !mentions(statement, "NULL nullptr") &&
            (mentions(variable->type, "void") || receiver->owner != nullptr ||
             outParameterOf(*holder.function, next))) {
            holder = {next, holder.function, &statement.back()};
            return;
        }
    }
}

/// True if the class holds nothing but this one buffer, so that the object's name says all.
bool wrapsOneBuffer(const SourceOutline& outline, std::string_view className, const Target& field) {
    const ClassOutline* owner = outline.classNamed(className);
    return owner != nullptr && field.rest.empty() &&
           std::ranges::count_if(outline.fieldsOf(*owner), [&](const Variable* other) {
               return other->stars > 0 || other->name->text == field.root || mentions(other->type, "<") ||
                      outline.classNamed(other->type.back().text) != nullptr;
           }) == 1;
}

/// Empty if the pointer stays in the holder.
std::optional<Handover> handoverOf(const SourceOutline& outline, const Holder& holder) {
    using Way = Handover::Way;
    const FunctionOutline& function = *holder.function;
    const Target& target = holder.target;
    if (const auto parameter = outParameterOf(function, target)) {
        const std::string rest = target.rest.starts_with("->") ? "." + target.rest.substr(2) : target.rest;
        return Handover{Way::Argument, function.name, *parameter, rest};
    }
    const Variable* variable = outline.variableAt(target.root, holder.place);
    if (target.root == "return" || isLocalOf(variable, function))
        return isReturned(holder) ? std::optional(Handover{Way::Result, function.name, 0, target.rest})
                                  : std::nullopt;
    if (function.className.empty() || (variable != nullptr && variable->owner == nullptr))
        return std::nullopt;
    const std::string rest = target.root == "this" ? target.rest
                             : wrapsOneBuffer(outline, function.className, target)
                                 ? ""
                                 : "." + target.root + target.rest;
    return Handover{function.isConstructor() ? Way::Construction : Way::Method, function.name, 0, rest};
}

std::optional<ElementType> declaredTypeOf(const SourceOutline& outline, const Holder& holder) {
    const std::string path = holder.target.root + holder.target.rest;
    const std::vector<SourceToken> tokens = scanSource(path);
    std::size_t last = tokens.size() - 1;
    int subscripts = 0;
    for (; textAt(tokens, last) == "]"; ++subscripts)
        last = openingBracket(tokens, last) - 1;
    std::vector<const Variable*> variables = outline.variablesNamed(textAt(tokens, last));
    if (const Variable* known = last == 0 ? outline.variableAt(holder.target.root, holder.place) : nullptr)
        variables = {known};
    else
        std::erase_if(variables, [](const Variable* variable) { return variable->owner == nullptr; });
    std::optional<ElementType> type;
    for (const Variable* variable : variables) {
        Declaration pointer = *variable;
        pointer.stars -=
            std::clamp(subscripts - static_cast<int>(pointer.dimensions.size()), 0, pointer.stars);
        if (holder.function != nullptr && outParameterOf(*holder.function, holder.target))
            pointer.stars = std::min(pointer.stars, 1);
        const auto pointee = pointeeTypeOf(outline, pointer);
        if (variable != variables.front() && pointee != type)
            return std::nullopt;
        type = pointee;
    }
    return type;
}

/// "in[2]" for "in[i]" in the third round of `for (int i = 0; i < rounds; ++i)`.
std::string withLoopIndex(const SourceOutline& outline, const Holder& holder, std::size_t round,
                          std::size_t rounds) {
    std::string name = holder.target.root + holder.target.rest;
    const Tokens body = holder.function == nullptr ? Tokens() : holder.function->tokens;
    for (std::size_t i = body.size(); i-- > 0;) {
        if (body[i].text != "for" || &body[i] > holder.place)
            continue;
        const Tokens head = tokensBetween(body, i + 2, closingBracket(body, i + 1));
        const auto start =
            static_cast<std::size_t>(std::ranges::find(head, "=", &SourceToken::text) - head.begin());
        const std::string index(textAt(head, start - 1));
        const std::size_t at = name.find("[" + index + "]");
        if (at == std::string::npos)
            continue;
        const std::string step = spellingOf(tokensBetween(head, head.size() - 4, head.size()));
        if (spellingOf(tokensBetween(head, start, start + 5)) == "=0;" + index + "<" &&
            (step == ";++" + index || step == ";" + index + "++") &&
            constantValue(outline, tokensBetween(head, start + 5, head.size() - 4), holder.place) ==
                static_cast<std::int64_t>(rounds))
            name.replace(at + 1, index.size(), std::to_string(round));
        break;
    }
    return name;
}

/// Follows the pointers of `variables`, all made by one call, from the first frame of `stack` outwards.
class PointerFollower {
public:
    explicit PointerFollower(const SourceOutline& outline) : m_outline(outline) {}

    /// False if the frame has no such call. `mayRepeat` if one call of the frame may allocate several times.
    bool follow(std::span<const SourcePosition> stack, const Handover& handover,
                const std::vector<HostVariable*>& variables, bool mayRepeat) const {
        const Tokens statements = stack.empty() ? Tokens() : m_outline.statementsAt(stack.front());
        if (statements.empty())
            return false;
        CallFinder finder(m_outline, statements);
        std::vector<AllocatingCall> calls = finder.find(handover, stack.front().line);
        if (calls.empty())
            return false;
        if (std::ranges::all_of(calls,
                                [&](const AllocatingCall& call) { return call.target == calls[0].target; }))
            calls.resize(1);
        if (calls.size() > 1 && (variables.size() % calls.size() != 0 || !finder.runInTurn(calls) ||
                                 (mayRepeat && variables.size() != calls.size())))
            return true;
        for (std::size_t turn = 0; turn < calls.size(); ++turn) {
            std::vector<HostVariable*> own;
            for (std::size_t i = turn; i < variables.size(); i += calls.size())
                own.push_back(variables[i]);
            for (HostVariable* variable : own)
                variable->type = variable->type ? variable->type : calls[turn].sizeofType;
            Holder holder{{calls[turn].target.root, calls[turn].target.rest + handover.rest},
                          nullptr,
                          calls[turn].place};
            if (holder.target.isKnown())
                followHolder(stack, holder, own, mayRepeat);
        }
        return true;
    }

private:
    void followHolder(std::span<const SourcePosition> stack, Holder holder,
                      const std::vector<HostVariable*>& variables, bool mayRepeat) const {
        for (const FunctionOutline* function : m_outline.functionsAt(stack.front()))
            if (holder.function == nullptr && isWithin(holder.place, function->tokens))
                holder.function = function;
        if (holder.function != nullptr)
            skipTemporary(m_outline, holder);
        const auto type = declaredTypeOf(m_outline, holder);
        const auto handover = holder.function == nullptr ? std::nullopt : handoverOf(m_outline, holder);
        // A field's own name will do if its object's cannot be found. A wrapper's parameter or local will
        // not.
        const bool isTelling =
            !isAmong(holder.target.root, "this return") && (!handover || !handover->rest.empty());
        const std::string first = withLoopIndex(m_outline, holder, 0, variables.size());
        const bool isNumbered = first != holder.target.root + holder.target.rest;
        for (std::size_t i = 0; i < variables.size(); ++i) {
            variables[i]->type = type ? type : variables[i]->type;
            if (isTelling)
                variables[i]->name =
                    isNumbered ? withLoopIndex(m_outline, holder, i, variables.size()) : first;
        }
        if (handover)
            follow(stack.subspan(1), *handover, variables,
                   mayRepeat || mentions(holder.function->tokens, "for while"));
    }

    const SourceOutline& m_outline;
};

} // namespace

std::vector<HostVariable> hostVariablesOf(const SourceOutline& outline, std::span<const SourcePosition> stack,
                                          std::size_t count) {
    using Way = Handover::Way;
    std::vector<HostVariable> variables(count);
    std::vector<HostVariable*> all;
    all.reserve(count);
    for (HostVariable& variable : variables)
        all.push_back(&variable);
    // The innermost line calls the runtime, or one of the toolkit's headers that does.
    for (const Handover& handover :
         {Handover{Way::Argument, kAllocatingCalls}, Handover{Way::Construction, kLibraryContainers},
          Handover{Way::Result, "device_malloc device_new"}})
        if (PointerFollower(outline).follow(stack, handover, all, false))
            break;
    return variables;
}

} // namespace blockscope
