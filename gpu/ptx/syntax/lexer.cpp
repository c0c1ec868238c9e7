#include "gpu/ptx/syntax/lexer.h"

#include "gpu/support/error.h"

#include <algorithm>
#include <utility>

namespace blockscope::ptx {
namespace {

bool isDigit(char c) {
    return c >= '0' && c <= '9';
}

bool isWordCharacter(char c) {
    return isDigit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$';
}

} // namespace

Lexer::Lexer(std::string_view text, std::string fileName) : m_text(text), m_fileName(std::move(fileName)) {
    if (m_text.starts_with("\xEF\xBB\xBF"))
        m_position = 3;
    m_next = scan();
}

Token Lexer::take() {
    if (m_next.kind == Token::Kind::End)
        fail("the file ends too early");
    return std::exchange(m_next, scan());
}

bool Lexer::accept(std::string_view text) {
    if (m_next.text != text)
        return false;
    take();
    return true;
}

void Lexer::expect(std::string_view text) {
    if (!accept(text))
        failExpecting("'" + std::string(text) + "'");
}

Token Lexer::expect(Token::Kind kind, std::string_view description) {
    if (m_next.kind != kind)
        failExpecting(description);
    return take();
}

void Lexer::failExpecting(std::string_view description) const {
    const std::string found = m_next.kind == Token::Kind::End
                                  ? "the end of the file"
                                  : "'" + std::string(m_next.text.substr(0, 40)) + "'";
    fail("expected " + std::string(description) + ", found " + found);
}

void Lexer::fail(const std::string& problem) const {
    throw Error(m_fileName + ":" + std::to_string(m_next.line), problem,
                "Check that this is PTX that ptxas accepts, such as the output of nvcc -ptx.");
}

void Lexer::skipSpaceAndComments() {
    while (m_position < m_text.size()) {
        if (const char next = m_text[m_position]; next > ' ' && next != '/')
            return;
        const std::string_view rest = m_text.substr(m_position);
        std::size_t length = 1;
        if (rest.starts_with(kCalledAtComment) || rest.starts_with(kInHeaderComment) ||
            rest.starts_with(kHeaderOnlyComment) || rest.starts_with(kSourceVariableComment))
            length = 2;
        else if (rest.starts_with("//"))
            length = rest.find('\n');
        else if (rest.starts_with("/*"))
            length = std::min(rest.find("*/", 2), rest.size()) + 2;
        else if (std::string_view(" \t\r\n\f\v").find(rest.front()) == std::string_view::npos)
            return;
        const std::string_view skipped = rest.substr(0, length);
        m_line += static_cast<std::uint32_t>(std::ranges::count(skipped, '\n'));
        m_position += skipped.size();
    }
}

std::size_t Lexer::endOfWord(std::size_t position, bool withDots) const {
    while (true) {
        if (isWordCharacter(at(position)) ||
            (withDots && at(position) == '.' && isWordCharacter(at(position + 1))))
            ++position;
        else if (at(position) == ':' && at(position + 1) == ':')
            position += 2;
        else
            return position;
    }
}

std::size_t Lexer::endOfNumber(std::size_t position) const {
    const bool isDecimal =
        at(position) != '0' || !isWordCharacter(at(position + 1)) || isDigit(at(position + 1));
    while (isWordCharacter(at(position)) || at(position) == '.') {
        const bool isExponent = isDecimal && (at(position) == 'e' || at(position) == 'E');
        position += isExponent && (at(position + 1) == '-' || at(position + 1) == '+') ? 2 : 1;
    }
    return position;
}

Token Lexer::scan() {
    skipSpaceAndComments();
    const std::size_t begin = m_position;
    if (begin >= m_text.size())
        return {Token::Kind::End, {}, m_line};
    const char first = m_text[begin];
    Token::Kind kind = Token::Kind::Symbol;
    std::size_t end = begin + 1;
    if (isDigit(first)) {
        kind = Token::Kind::Number;
        end = endOfNumber(begin);
    } else if (isWordCharacter(first) || first == '%') {
        kind = Token::Kind::Word;
        end = endOfWord(end, true);
    } else if (first == '.' && isWordCharacter(at(end))) {
        kind = Token::Kind::Directive;
        end = endOfWord(end, false);
    } else if (first == '"') {
        while (end < m_text.size() && at(end) != '"' && at(end) != '\n')
            end += at(end) == '\\' ? 2 : 1;
        // A quote that is never closed stays a lone symbol, which the parser then names.
        const bool isClosed = at(end) == '"';
        kind = isClosed ? Token::Kind::String : Token::Kind::Symbol;
        end = isClosed ? end + 1 : begin + 1;
    }
    m_position = end;
    return {kind, m_text.substr(begin, end - begin), m_line};
}

} // namespace blockscope::ptx
