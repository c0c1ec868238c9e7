#include "gpu/ptx/syntax/operand_parser.h"

#include <bit>
#include <charconv>

namespace blockscope::ptx {
namespace {

constexpr int kDeepestOperand = 8;

std::optional<std::int64_t> digitsValue(std::string_view digits, int base) {
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
    if (error != std::errc() || end != digits.data() + digits.size())
        return std::nullopt;
    return static_cast<std::int64_t>(value);
}

std::optional<Operand> literalOf(std::string_view text) {
    const auto make = [](Operand::Kind kind, std::optional<std::int64_t> number) {
        return number ? std::optional(Operand{.kind = kind, .number = *number}) : std::nullopt;
    };
    const char prefix = text.size() > 2 && text[0] == '0' ? static_cast<char>(text[1] | 0x20) : '\0';
    if (prefix == 'f' || prefix == 'd')
        return make(prefix == 'f' ? Operand::Kind::Float32 : Operand::Kind::Float64,
                    digitsValue(text.substr(2), 16));
    if (prefix != 'x' && text.find_first_of(".eE") != std::string_view::npos) {
        double value = 0;
        if (std::from_chars(text.data(), text.data() + text.size(), value).ptr != text.data() + text.size())
            return std::nullopt;
        return make(Operand::Kind::Float64, std::bit_cast<std::int64_t>(value));
    }
    if (text.ends_with('U'))
        text.remove_suffix(1);
    if (prefix == 'x' || prefix == 'b')
        return make(Operand::Kind::Integer, digitsValue(text.substr(2), prefix == 'x' ? 16 : 2));
    return make(Operand::Kind::Integer, digitsValue(text, text.starts_with('0') ? 8 : 10));
}

Operand parseLiteral(Lexer& lexer) {
    const bool isNegative = lexer.accept("-");
    const auto literal =
        lexer.peek().kind == Token::Kind::Number ? literalOf(lexer.peek().text) : std::nullopt;
    if (!literal)
        lexer.failExpecting("a number");
    lexer.take();
    Operand operand = *literal;
    auto bits = static_cast<std::uint64_t>(operand.number);
    if (isNegative && operand.kind == Operand::Kind::Integer)
        bits = 0 - bits;
    else if (isNegative)
        bits ^= std::uint64_t{1} << (operand.kind == Operand::Kind::Float32 ? 31 : 63);
    operand.number = static_cast<std::int64_t>(bits);
    return operand;
}

/// `+4`, `+-4`, `-4` or nothing.
std::int64_t parseOffset(Lexer& lexer) {
    return lexer.accept("+") || lexer.peek().text == "-" ? parseInteger(lexer) : 0;
}

Operand parseName(Lexer& lexer) {
    Operand operand;
    operand.negated = lexer.accept("!");
    operand.name = lexer.expect(Token::Kind::Word, "an operand").text;
    if (operand.name == "WARP_SZ")
        return Operand::integer(32);
    operand.number = parseOffset(lexer);
    return operand;
}

Operand parseNested(Lexer& lexer, int depth);

Operand parseItems(Lexer& lexer, Operand::Kind kind, std::string_view closer, int depth) {
    Operand operand{.kind = kind};
    if (kind == Operand::Kind::List && lexer.accept(closer))
        return operand;
    do
        operand.items.push_back(parseNested(lexer, depth + 1));
    while (lexer.accept(","));
    lexer.expect(closer);
    return operand;
}

Operand parseAddress(Lexer& lexer, int depth) {
    Operand operand{.kind = Operand::Kind::Address};
    if (lexer.peek().kind == Token::Kind::Word) {
        operand.name = lexer.take().text;
        operand.number = parseOffset(lexer);
    } else {
        operand.number = parseInteger(lexer);
    }
    while (lexer.accept(","))
        operand.items.push_back(parseNested(lexer, depth + 1));
    lexer.expect("]");
    return operand;
}

Operand parseNested(Lexer& lexer, int depth) {
    if (depth > kDeepestOperand)
        lexer.fail("an operand is nested too deeply");
    if (lexer.accept("["))
        return parseAddress(lexer, depth);
    if (lexer.accept("("))
        return parseItems(lexer, Operand::Kind::List, ")", depth);
    if (lexer.peek().kind == Token::Kind::Number || lexer.peek().text == "-")
        return parseLiteral(lexer);
    Operand first =
        lexer.accept("{") ? parseItems(lexer, Operand::Kind::Vector, "}", depth) : parseName(lexer);
    if (!lexer.accept("|"))
        return first;
    return {.kind = Operand::Kind::Pair, .items = {std::move(first), parseName(lexer)}};
}

Operand parseInitialAddress(Lexer& lexer) {
    if (!lexer.accept("generic"))
        return parseOperand(lexer);
    // A global variable's generic address is its global one.
    lexer.expect("(");
    Operand address = parseName(lexer);
    lexer.expect(")");
    address.number =
        static_cast<std::int64_t>(static_cast<std::uint64_t>(address.number) + parseOffset(lexer));
    return address;
}

/// A pointer in a packed struct comes byte by byte, as `0xFF00(address)`.
Operand parseInitialValue(Lexer& lexer) {
    Operand first = parseInitialAddress(lexer);
    if (first.kind != Operand::Kind::Integer || first.number == 0 || !lexer.accept("("))
        return first;
    Operand masked = parseInitialAddress(lexer);
    lexer.expect(")");
    masked.items = {std::move(first)};
    return masked;
}

} // namespace

Operand parseOperand(Lexer& lexer) {
    return parseNested(lexer, 0);
}

std::int64_t parseInteger(Lexer& lexer) {
    const Operand literal = parseLiteral(lexer);
    if (literal.kind != Operand::Kind::Integer)
        lexer.fail("expected a whole number");
    return literal.number;
}

std::vector<Operand> parseInitializer(Lexer& lexer) {
    std::vector<Operand> values;
    int depth = 0;
    do {
        while (lexer.accept("{"))
            ++depth;
        if (lexer.peek().text != "}")
            values.push_back(parseInitialValue(lexer));
        while (depth > 0 && lexer.accept("}"))
            --depth;
    } while (depth > 0 && lexer.accept(","));
    if (depth > 0)
        lexer.failExpecting("'}'");
    return values;
}

} // namespace blockscope::ptx
