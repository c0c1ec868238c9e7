#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace blockscope::ptx {

struct Token {
    enum class Kind : std::uint8_t {
        Word,      ///< A name, or an instruction with its modifiers: `%tid.x`, `ld.global.f32`.
        Directive, ///< One dotted word, such as `.align`.
        Number,
        String, ///< With its quotes.
        Symbol, ///< One character of punctuation.
        End,
    };

    Kind kind = Kind::End;
    std::string_view text;
    std::uint32_t line = 0;
};

// The only comments that are read.
/// After a `.loc`: the calls that it was inlined at. PTX's own `inlined_at` cannot be printed without the
/// debug sections.
constexpr std::string_view kCalledAtComment = "// called_at";
/// After those: the code is from a header that this line calls.
constexpr std::string_view kInHeaderComment = "// in_header";
/// In place of a `.loc`: the code is from a header, and no line of this function is the user's.
constexpr std::string_view kHeaderOnlyComment = "// header_only";
/// After the declaration of a local variable, once for each of its `contents`.
constexpr std::string_view kSourceVariableComment = "// source_variable";

/// Splits PTX into tokens, one ahead. The text must outlive it.
class Lexer {
public:
    Lexer(std::string_view text, std::string fileName);

    [[nodiscard]] const Token& peek() const { return m_next; }
    Token take();
    /// Takes the next token if its text is `text`.
    bool accept(std::string_view text);
    /// Takes the next token if it is the word of `comment`, one of those above.
    bool acceptComment(std::string_view comment) { return accept(comment.substr(3)); }
    void expect(std::string_view text);
    Token expect(Token::Kind kind, std::string_view description);

    /// Throws `Error` at the next token.
    [[noreturn]] void failExpecting(std::string_view description) const;
    [[noreturn]] void fail(const std::string& problem) const;

private:
    void skipSpaceAndComments();
    [[nodiscard]] Token scan();
    [[nodiscard]] char at(std::size_t position) const {
        return position < m_text.size() ? m_text[position] : '\0';
    }
    [[nodiscard]] std::size_t endOfWord(std::size_t position, bool withDots) const;
    [[nodiscard]] std::size_t endOfNumber(std::size_t position) const;

    std::string_view m_text;
    std::string m_fileName;
    std::size_t m_position = 0;
    std::uint32_t m_line = 1;
    Token m_next;
};

} // namespace blockscope::ptx
