#include "gpu/source/statements.h"

#include <algorithm>

namespace blockscope {
namespace {

/// Whatever lies deeper is one simple statement.
constexpr int kDeepestStatement = 100;
/// On its line: the head of its function, say.
constexpr std::size_t kMostTokensBeforeStatement = 200;

Statement readStatement(Tokens rest, int depth);

Statement readBlock(Tokens whole, Tokens inside, int depth) {
    Statement block{Statement::Kind::Block, whole};
    while (!inside.empty()) {
        block.children.push_back(readStatement(inside, depth + 1));
        inside = inside.subspan(block.children.back().tokens.size());
    }
    return block;
}

Statement readSimpleStatement(Tokens rest, int depth) {
    Statement statement;
    std::size_t end = 0;
    for (int open = 0; end < rest.size();) {
        const std::string_view text = rest[end].text;
        const Tokens braces =
            text == "{" ? tokensBetween(rest, end, closingBracket(rest, end) + 1) : Tokens();
        end += std::max<std::size_t>(braces.size(), 1);
        open += text == "(" ? 1 : text == ")" ? -1 : 0;
        const bool hasBody = mentions(braces, ";");
        if (hasBody)
            statement.children.push_back(readStatement(braces, depth + 1));
        const bool endsDefinition =
            (hasBody || braces.size() == 2) && !isAmong(textAt(rest, end), "; , ( ) . {");
        if (open <= 0 && (text == ";" || endsDefinition))
            break;
    }
    statement.tokens = rest.first(end);
    return statement;
}

Statement readStatement(Tokens rest, int depth) {
    using Kind = Statement::Kind;
    if (depth > kDeepestStatement)
        return {Kind::Simple, rest};
    const std::string_view word = rest.front().text;
    if (word == "{") {
        const std::size_t closing = closingBracket(rest, 0);
        return readBlock(tokensBetween(rest, 0, closing + 1), tokensBetween(rest, 1, closing), depth);
    }
    const std::size_t opening = textAt(rest, 1) == "constexpr" ? 2 : 1;
    if (word != "do" && !(isAmong(word, "if switch for while") && textAt(rest, opening) == "("))
        return readSimpleStatement(rest, depth);

    Statement statement{isAmong(word, "if switch") ? Kind::If : Kind::Loop};
    std::size_t end = 1;
    const auto readHead = [&](std::size_t at) {
        end = closingBracket(rest, at) + 1;
        statement.head = tokensBetween(rest, at + 1, end - 1);
    };
    const auto readChild = [&] {
        if (end < rest.size())
            end += statement.children.emplace_back(readStatement(rest.subspan(end), depth + 1)).tokens.size();
    };
    if (word != "do")
        readHead(opening);
    readChild();
    if (word == "if" && textAt(rest, end) == "else") {
        ++end;
        readChild();
    } else if (word == "do") {
        readHead(end + 1);
        ++end;
    }
    statement.tokens = tokensBetween(rest, 0, end);
    return statement;
}

} // namespace

StatementTree::StatementTree(std::string_view text) : m_text(text), m_tokens(scanSource(text)) {
    std::erase_if(m_tokens, [](const SourceToken& token) { return token.directiveLine != 0; });
    m_file = readBlock(m_tokens, m_tokens, 0);
}

std::vector<const Statement*> StatementTree::around(std::uint32_t line) const {
    const Tokens onLine(std::ranges::lower_bound(m_tokens, line, {}, &SourceToken::line),
                        std::ranges::upper_bound(m_tokens, line, {}, &SourceToken::line));
    for (const SourceToken& token : tokensBetween(onLine, 0, kMostTokensBeforeStatement)) {
        std::vector<const Statement*> path = around(&token);
        if (!path.empty() && path.back()->tokens.data() == &token &&
            path.back()->kind != Statement::Kind::Block)
            return path;
    }
    return onLine.empty() ? std::vector<const Statement*>() : around(onLine.data());
}

std::vector<const Statement*> StatementTree::around(const SourceToken* place) const {
    std::vector<const Statement*> path;
    for (const Statement* outer = &m_file;;) {
        const auto inner = std::ranges::find_if(outer->children, [place](const Statement& child) {
            return child.tokens.data() <= place && place <= &child.tokens.back();
        });
        if (inner == outer->children.end())
            break;
        if (outer->kind == Statement::Kind::Simple)
            path.clear();
        outer = path.emplace_back(&*inner);
    }
    return path.size() > 1 && path.front()->kind == Statement::Kind::Block ? path
                                                                           : std::vector<const Statement*>();
}

std::string StatementTree::textOf(Tokens tokens) const {
    if (tokens.empty())
        return {};
    const std::size_t begin = beginOf(tokens.front());
    return std::string(m_text.substr(begin, endOf(tokens.back()) - begin));
}

} // namespace blockscope
