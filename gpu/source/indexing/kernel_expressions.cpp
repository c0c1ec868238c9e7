#include "gpu/source/indexing/kernel_walker.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace blockscope::indexing {
namespace {

constexpr std::size_t kMostTermsOfAValue = 48;
constexpr std::size_t kHighestDegree = 8;

/// 0 for what is no binary operator.
int precedenceOf(std::string_view sign) {
    constexpr std::array kLevels{"||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %"};
    const auto* const level =
        std::ranges::find_if(kLevels, [&](const char* signs) { return isAmong(sign, signs); });
    return level == kLevels.end() ? 0 : static_cast<int>(level - kLevels.begin()) + 1;
}

Guards bothGuards(Guards a, const Guards& b) {
    a.insert(a.end(), b.begin(), b.end());
    return a;
}

} // namespace

std::string KernelWalker::Cursor::sign() const {
    std::string text(next());
    for (std::size_t i = at + 1;
         i < tokens.size() && tokens[i].text.data() == tokens[i - 1].text.data() + tokens[i - 1].text.size();
         ++i) {
        const std::string longer = text + std::string(tokens[i].text);
        if (!isAmong(longer, "|| && == != <= >= << >> ++ -- += -= *= /= %= &= |= ^= <<= >>="))
            break;
        text = longer;
    }
    return text;
}

Tokens KernelWalker::Cursor::bracketed() {
    const std::size_t opening = std::exchange(at, closingBracket(tokens, at) + 1);
    return tokensBetween(tokens, opening + 1, at - 1);
}

Operand KernelWalker::unknown(bool isReal) {
    return {.number = Polynomial(m_symbols.add({})), .isReal = isReal};
}

Operand KernelWalker::under(const Guards& guards, const std::function<Operand()>& compute) {
    const std::size_t before = m_guards.size();
    m_guards.insert(m_guards.end(), guards.begin(), guards.end());
    Operand result = compute();
    m_guards.resize(before);
    return result;
}

void KernelWalker::note(Access::Kind kind, const Operand& place) {
    if (m_isTrial || !place.array)
        return;
    const auto cellBytes = static_cast<std::int64_t>(sizeOf(m_model.arrays[*place.array].cell));
    m_model.accesses.push_back({kind, *place.array, m_symbols.floor(place.number, cellBytes),
                                m_symbols.ceiling(place.widthBytes, cellBytes), m_guards, place.subscripts});
}

Operand KernelWalker::read(Operand operand) {
    if (!operand.isPlace())
        return operand;
    note(Access::Kind::Load, operand);
    if (operand.isReal || m_model.arrays[*operand.array].kind > Array::Kind::Variable)
        return unknown(operand.isReal);
    return {.number = Polynomial(m_symbols.find(
                {.kind = Kind::Loaded, .operands = {operand.number}, .place = *operand.array}))};
}

Operand KernelWalker::assign(const Operand& target, const std::string& sign, Operand value) {
    if (target.isPlace()) {
        note(sign.empty() ? Access::Kind::Store : Access::Kind::Update, target);
        return value;
    }
    value = sign.empty() ? std::move(value) : applied(sign, target, std::move(value));
    if (Operand* variable = variableNamed(target.variable))
        *variable = variable->isReal && !variable->array && !value.array ? unknown(true) : value;
    return value;
}

Operand KernelWalker::evaluate(Tokens expression) {
    Operand last;
    for (Cursor cursor{expression}; cursor.at < expression.size(); ++cursor.at)
        last = read(assignment(cursor));
    return last;
}

Operand KernelWalker::assignment(Cursor& cursor) {
    const Nesting nesting(m_depth);
    Operand left = binary(cursor, 1);
    const std::string sign = cursor.sign();
    if (sign == "?") {
        left = read(left);
        const auto branch = [&] {
            ++cursor.at;
            return read(assignment(cursor));
        };
        const Operand first = under(left.ifTrue, branch);
        return oneOf({{first, left.ifTrue}, {under(left.ifFalse, branch), left.ifFalse}});
    }
    if (!sign.ends_with('=') || precedenceOf(sign) != 0)
        return left;
    cursor.at += sign.size();
    return assign(left, sign.substr(0, sign.size() - 1), read(assignment(cursor)));
}

Operand KernelWalker::binary(Cursor& cursor, int lowest) {
    Operand left = unary(cursor);
    for (std::string sign; precedenceOf(sign = cursor.sign()) >= lowest;) {
        cursor.at += sign.size();
        left = read(std::move(left));
        const Guards known = sign == "&&" ? left.ifTrue : sign == "||" ? left.ifFalse : Guards();
        left =
            applied(sign, left, under(known, [&] { return read(binary(cursor, precedenceOf(sign) + 1)); }));
    }
    return left;
}

Operand KernelWalker::unary(Cursor& cursor) {
    const Nesting nesting(m_depth);
    if (!mayGoOn()) {
        cursor.at = cursor.tokens.size();
        return unknown();
    }
    const std::string sign = cursor.sign();
    if (isAmong(sign, "++ -- + - ! ~ * &")) {
        cursor.at += sign.size();
        Operand operand = unary(cursor);
        if (sign.size() == 2)
            return assign(operand, sign.substr(1), {.number = 1});
        if (sign == "&" && operand.isPlace()) {
            operand.steps = {{operand.widthBytes, 0}};
            operand.subscripts.clear();
        }
        if (sign == "&" || sign == "*")
            return sign == "*" ? subscripted(operand, 0) : operand.array ? operand : unknown();
        operand = read(operand);
        if (sign == "!")
            return {.number = unknown().number, .ifTrue = operand.ifFalse, .ifFalse = operand.ifTrue};
        return applied(sign == "+" ? "+" : "-", {.number = sign == "~" ? -1 : 0}, operand);
    }
    if (sign == "(") {
        Cursor after = cursor;
        const Tokens inside = after.bracketed();
        const std::vector<Declaration> cast = readDeclarations(inside);
        if (cast.size() == 1 && cast[0].name == nullptr && !variableNamed(textAt(inside, 0)) &&
            (cast[0].stars > 0 || typeOf(cast[0].type))) {
            cursor = after;
            return converted(read(unary(cursor)), cast[0].type, cast[0].stars);
        }
    }
    return postfix(cursor, primary(cursor));
}

Operand KernelWalker::primary(Cursor& cursor) {
    if (cursor.at >= cursor.tokens.size() || isAmong(cursor.next(), ", : ;"))
        return unknown();
    if (cursor.next() == "(") {
        Cursor inner{cursor.bracketed()};
        Operand operand = assignment(inner);
        return inner.at < inner.tokens.size() ? evaluate(inner.tokens.subspan(inner.at + 1)) : operand;
    }
    if (isAmong(cursor.next(), "{ [")) {
        evaluate(cursor.bracketed());
        return unknown();
    }
    const bool isFraction = cursor.next() == ".";
    cursor.at += isFraction && cursor.at + 1 < cursor.tokens.size() ? 1 : 0;
    const SourceToken& token = cursor.tokens[cursor.at++];
    std::string text(token.text);
    if (token.kind == SourceToken::Kind::Number) {
        std::erase(text, '\'');
        if (!isFraction && (text.starts_with("0x") || text.find_first_of(".eE") == std::string::npos))
            return {.number = std::strtoll(text.c_str(), nullptr, 0)};
        const double real = std::strtod(text.c_str(), nullptr);
        const bool isWhole = !isFraction && real == std::trunc(real) && real < 1e9 && !text.ends_with('e');
        return isWhole ? Operand{.number = static_cast<std::int64_t>(real), .isReal = true} : unknown(true);
    }
    if (text.size() == 3 && text[0] == '\'')
        return {.number = text[1]};
    if (!token.isWord() && text != "::")
        return unknown();
    for (cursor.at -= text == "::" ? 1 : 0; cursor.next() == "::"; cursor.at += 2)
        text = cursor.next(1);
    std::vector<Tokens> templateArguments;
    if (const std::size_t after = afterTemplateArguments(cursor.tokens, cursor.at);
        after != cursor.at && textAt(cursor.tokens, after) == "(" && !variableNamed(text) &&
        !m_context.values.contains(text))
        templateArguments = listInBrackets(cursor.tokens, std::exchange(cursor.at, after));
    if (cursor.next() != "(")
        return named(text);
    const std::vector<Tokens> arguments = listInBrackets(cursor.tokens, cursor.at);
    cursor.bracketed();
    return call(text, templateArguments, arguments);
}

Operand KernelWalker::postfix(Cursor& cursor, Operand operand) {
    for (std::string sign; isAmong(sign = cursor.sign(), "[ ( . -> ++ --");) {
        if (sign == "[") {
            operand = subscripted(operand, evaluate(cursor.bracketed()).number);
        } else if (sign == "(") {
            evaluate(cursor.bracketed());
            operand = unknown();
        } else if (sign == "++" || sign == "--") {
            cursor.at += 2;
            assign(operand, sign.substr(1), {.number = 1});
            operand = operand.isPlace() ? unknown() : operand;
        } else {
            const std::string member(cursor.next(1));
            cursor.at += 2;
            if (sign == "->" && operand.array)
                operand = subscripted(operand, 0);
            if (cursor.next() == "(") {
                const std::vector<Tokens> arguments = listInBrackets(cursor.tokens, cursor.at);
                cursor.bracketed();
                operand = methodCall(read(operand), member, argumentsOf(arguments));
            } else if (!operand.array) {
                operand = named(operand.variable + "." + member);
            }
        }
    }
    return operand;
}

Operand KernelWalker::subscripted(Operand pointer, const Polynomial& index) {
    if (!pointer.isPointer())
        return pointer.isPlace() || !fieldsOf(pointer.variable, "").empty() ? pointer : unknown();
    const Subscript step = pointer.steps.front();
    pointer.steps.erase(pointer.steps.begin());
    pointer.number = pointer.number + index * step.index;
    if (!step.size.isZero())
        pointer.subscripts.push_back({index, step.size});
    pointer.variable.clear();
    return pointer;
}

Operand KernelWalker::converted(Operand operand, Tokens type, int stars) {
    const std::optional<ElementType> element = typeOf(type);
    if (!element || stars > 1 || (stars > 0) != operand.isPointer())
        return operand;
    const bool isReal = element->cell && isFloatingPoint(*element->cell);
    if (operand.isPointer() &&
        (operand.steps.size() > 1 || operand.widthBytes != static_cast<std::int64_t>(element->sizeBytes))) {
        operand.widthBytes = static_cast<std::int64_t>(element->sizeBytes);
        operand.steps = {{operand.widthBytes, 0}};
    }
    operand.isReal = isReal;
    return operand;
}

Guards KernelWalker::atMostZero(const Polynomial& polynomial, int depth) {
    Guards guards{polynomial};
    for (const SymbolId id : depth < 3 ? polynomial.symbols() : std::vector<SymbolId>()) {
        const Symbol& symbol = m_symbols[id];
        const auto [factor, rest] = polynomial.dividedBy(Polynomial(id));
        // What is below the least of two is below each.
        for (std::size_t i = 0; i < 2 && symbol.kind == Kind::Least && symbol.isVarying && factor == -1; ++i)
            guards = bothGuards(guards, atMostZero(rest - symbol.operands[i], depth + 1));
        if (symbol.kind == Kind::Floor && symbol.isVarying && factor == 1 && !m_symbols.isVarying(rest))
            guards = bothGuards(
                guards, atMostZero(symbol.operands[0] + (rest - 1) * symbol.operands[1] + 1, depth + 1));
    }
    return guards;
}

Operand KernelWalker::applied(const std::string& sign, Operand a, Operand b) {
    const bool areConditions = !a.ifTrue.empty() && !b.ifTrue.empty();
    if (sign == "&&" || (sign == "&" && areConditions))
        return {.number = unknown().number, .ifTrue = bothGuards(a.ifTrue, b.ifTrue)};
    if (sign == "||" || (sign == "|" && areConditions))
        return {.number = unknown().number, .ifFalse = bothGuards(a.ifFalse, b.ifFalse)};
    if (isAmong(sign, "< <= > >= == !=")) {
        Operand result{.number = Polynomial(m_symbols.add({.operands = {1}}))};
        const Polynomial excess = sign[0] == '>' ? b.number - a.number : a.number - b.number;
        if (a.isReal || b.isReal || a.array || b.array)
            return result;
        if (!m_symbols.isVarying(excess)) {
            result.zeroIfTrue = sign == "==" ? excess : 0;
            return result;
        }
        if (isAmong(sign, "== !=")) {
            if (!m_symbols.isVarying(b.number))
                (sign == "==" ? result.ifTrue : result.ifFalse) = {excess};
            return result;
        }
        const Polynomial strict = excess + (sign.size() == 1 ? 1 : 0);
        result.ifTrue = atMostZero(strict);
        result.ifFalse = atMostZero(1 - strict);
        if (!m_isTrial)
            m_model.comparisons.insert({strict, 1 - strict});
        return result;
    }
    if (b.isPointer() && sign == "+")
        std::swap(a, b);
    if (a.isPointer() && !b.array && isAmong(sign, "+ -")) {
        a.number = a.number + b.number * a.steps.front().index * (sign == "-" ? -1 : 1);
        a.steps.front().size = 0;
        a.variable.clear();
        return a;
    }
    const bool isReal = a.isReal || b.isReal;
    if (a.array || b.array || (isReal && (m_symbols.isVarying(a.number) || m_symbols.isVarying(b.number))))
        return unknown(isReal && !a.array);
    // Sizes are divided as floats only to be rounded up.
    const Polynomial number =
        isReal && sign == "/" ? m_symbols.ceiling(a.number, b.number) : arithmetic(sign, a.number, b.number);
    const bool isTooLong = number.terms().size() > kMostTermsOfAValue ||
                           (!number.isZero() && number.terms().rbegin()->first.size() > kHighestDegree);
    return isTooLong ? unknown(isReal) : Operand{.number = number, .isReal = isReal};
}

/// `i - i / n * n` is `i % n`.
Polynomial KernelWalker::withRemainders(Polynomial difference) {
    for (const SymbolId id : difference.symbols()) {
        const Symbol& quotient = m_symbols[id];
        if (quotient.kind != Kind::Floor || !quotient.isVarying)
            continue;
        const Polynomial rest = difference - quotient.operands[0] + Polynomial(id) * quotient.operands[1];
        if (!rest.has(id) && rest.terms().size() + 1 < difference.terms().size())
            difference =
                rest + m_symbols.combined(Kind::Remainder, quotient.operands[0], quotient.operands[1]);
    }
    return difference;
}

Polynomial KernelWalker::arithmetic(const std::string& sign, const Polynomial& a, const Polynomial& b) {
    const auto atMost = [this](const Polynomial& most) {
        return Polynomial(m_symbols.add({.operands = {most}}));
    };
    if (isAmong(sign, "+ - *"))
        return sign == "+" ? a + b : sign == "-" ? withRemainders(a - b) : a * b;
    if (sign == "/" || sign == "%")
        return sign == "/" ? m_symbols.floor(a, b) : m_symbols.combined(Kind::Remainder, a, b);
    if (sign == "<<" || sign == ">>") {
        const double bits = m_symbols.valueOf(b);
        if (m_symbols.isVarying(b) || m_symbols.holds(b, Kind::Argument) || bits < 0 || bits > 40)
            return sign == ">>" ? atMost(a) : unknown().number;
        const std::int64_t power = std::int64_t{1} << static_cast<int>(bits);
        return sign == "<<" ? a * power : m_symbols.floor(a, power);
    }
    if (sign == "&" && !m_symbols.isVarying(b) && !b.isZero() && b.terms().rbegin()->second > 0) {
        const auto mask = b.constant();
        const bool isLowBits = mask ? std::has_single_bit(static_cast<std::uint64_t>(*mask) + 1)
                                    : b.terms().begin()->second == -1;
        return isLowBits ? m_symbols.combined(Kind::Remainder, a, b + 1) : atMost(b);
    }
    // An exclusive or picks a partner among the same threads.
    return atMost(sign == "|" ? a + b : sign == "^" && a.constant() ? b + a : a);
}

} // namespace blockscope::indexing
