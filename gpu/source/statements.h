#pragma once

#include "gpu/source/tokens.h"

namespace blockscope {

struct Statement {
    enum class Kind : std::uint8_t { Simple, Block, If, Loop };

    Kind kind = Kind::Simple;
    /// Never empty.
    Tokens tokens;
    /// What stands in the parentheses of an `if` or a loop.
    Tokens head;
    /// A block's statements, the branches, or the loop's body. In a simple statement: the bodies of the
    /// functions, classes and lambdas that it defines.
    std::vector<Statement> children;

    [[nodiscard]] std::uint32_t firstLine() const { return tokens.front().line; }
    [[nodiscard]] std::uint32_t lastLine() const { return tokens.back().line; }
};

/// The statements of one file, as far as its tokens show them. Any text is accepted, and must outlive this.
class StatementTree {
public:
    explicit StatementTree(std::string_view text);
    StatementTree(const StatementTree&) = delete;
    StatementTree& operator=(const StatementTree&) = delete;

    [[nodiscard]] std::string_view text() const { return m_text; }
    /// From the body of its function inwards: the statements around the first that starts on the line, or
    /// else the one that goes on there. Empty if there is none. The compiler gives all of a line one column,
    /// so that tells no more.
    [[nodiscard]] std::vector<const Statement*> around(std::uint32_t line) const;

    /// Offsets into the text.
    [[nodiscard]] std::size_t beginOf(const SourceToken& token) const {
        return token.text.data() - m_text.data();
    }
    [[nodiscard]] std::size_t endOf(const SourceToken& token) const {
        return beginOf(token) + token.text.size();
    }
    /// The start of the line that holds `offset`.
    [[nodiscard]] std::size_t lineStartAt(std::size_t offset) const {
        return m_text.substr(0, offset).rfind('\n') + 1;
    }
    /// As the file has them, with the blanks between.
    [[nodiscard]] std::string textOf(Tokens tokens) const;

private:
    [[nodiscard]] std::vector<const Statement*> around(const SourceToken* place) const;

    std::string_view m_text;
    /// Without preprocessor directives.
    std::vector<SourceToken> m_tokens;
    Statement m_file;
};

} // namespace blockscope
