#include "gpu/analysis/wording/source_edit.h"

#include <algorithm>

namespace blockscope {
namespace {

constexpr std::string_view kIndentCharacters = " \t";

std::string indentationOf(const StatementTree& tree, const Statement& statement) {
    const std::string_view line =
        tree.text().substr(tree.lineStartAt(tree.beginOf(statement.tokens.front())));
    return std::string(line.substr(0, line.find_first_not_of(kIndentCharacters)));
}

/// The end of the line if only a comment follows `offset` there; else `offset`.
std::size_t pastLineComment(std::string_view text, std::size_t offset) {
    const std::size_t end = std::min(text.find_first_of("\r\n", offset), text.size());
    const std::size_t next = text.find_first_not_of(kIndentCharacters, offset);
    return next >= end || text.substr(next).starts_with("//") ? end : offset;
}

/// True if the head of a branch or a loop could make such an access.
bool mayMake(Tokens head, EventKind kind) {
    if (kind == EventKind::Load)
        return mentions(head, "[ -> (") || textAt(head, 0) == "*";
    return kind == EventKind::Atomic && mentions(head, "(") &&
           std::ranges::any_of(head, [](const SourceToken& token) {
               return token.text.starts_with("atomic") || token.text.starts_with("fetch_");
           });
}

} // namespace

Nesting SourceStatements::nestingOf(const SourcePosition& position) {
    const auto file = std::ranges::find(m_trace.sources, position.file, &SourceFile::name);
    if (file == m_trace.sources.end())
        return {};
    const StatementTree& tree = m_trees.try_emplace(file->name, file->text).first->second;
    Nesting nesting;
    for (const Statement* statement : tree.around(position.line))
        nesting.push_back(nesting.empty() ? StatementPlace{&*file, &tree, statement, nullptr, statement}
                                          : nesting.back().child(*statement));
    return nesting;
}

Nesting SourceStatements::nestingOf(const Event& event) {
    const Site& site = m_trace.siteOf(event);
    // A library's kernel has the place of the host's call.
    if (site.position == m_trace.launches[m_trace.launchIndexOf(&event - m_trace.events.data())].launchedAt)
        return {};
    Nesting nesting = nestingOf(site.position);
    // The compiler gives all of `if (x) y;` one column.
    while (!nesting.empty() && !nesting.back().is(Statement::Kind::Simple)) {
        const Statement& outer = *nesting.back().statement;
        if (outer.children.size() != 1 || outer.children.front().firstLine() != site.position.line ||
            mayMake(outer.head, site.kind))
            break;
        nesting.push_back(nesting.back().child(outer.children.front()));
    }
    for (const SourcePosition& caller : nesting.empty() ? std::span<const SourcePosition>() : site.callers) {
        const Nesting outer = nestingOf(caller);
        nesting.insert(nesting.begin(), outer.begin(), outer.end());
    }
    return nesting;
}

std::size_t commonDepth(const Nesting& a, const Nesting& b) {
    return std::ranges::mismatch(a, b, {}, &StatementPlace::statement, &StatementPlace::statement).in1 -
           a.begin();
}

std::string unusedNameAt(const StatementPlace& place, std::string name) {
    while (mentions(place.function->tokens, name))
        name += "2";
    return name;
}

std::string SourceEdit::separatorAt(const StatementPlace& place) {
    const std::string indentation = indentationOf(*place.tree, *place.statement);
    const std::size_t begin = place.tree->beginOf(place.statement->tokens.front());
    return place.tree->lineStartAt(begin) + indentation.size() == begin ? "\n" + indentation : " ";
}

/// Puts `text` after the statement, and both in braces if it is the lone body of a branch or a loop.
void SourceEdit::append(const StatementPlace& place, const std::string& text) {
    const StatementTree& tree = *place.tree;
    const Tokens tokens = place.statement->tokens;
    const bool hasOwnLine = separatorAt(place) != " ";
    std::size_t end = tree.endOf(tokens.back());
    end = hasOwnLine ? pastLineComment(tree.text(), end) : end;
    std::string closing;
    if (place.parent->kind != Statement::Kind::Block && std::ranges::count(m_braced, place.statement) == 0) {
        m_braced.push_back(place.statement);
        const std::size_t opening = tree.endOf(*std::prev(tokens.data()));
        m_splices.push_back({place, opening, opening, " {"});
        closing = hasOwnLine ? "\n" + indentationOf(tree, *place.parent) + "}" : " }";
    }
    if (!text.empty() || !closing.empty())
        m_splices.push_back({place, end, end, text + closing});
}

SourceEdit& SourceEdit::insertBefore(const StatementPlace& place, const std::string& statement) {
    append(place, "");
    const std::size_t begin = place.tree->beginOf(place.statement->tokens.front());
    // A `#pragma unroll` stays with its loop.
    if (const std::size_t line = place.tree->lineStartAt(begin);
        line > 0 && place.is(Statement::Kind::Loop)) {
        const std::size_t above = place.tree->lineStartAt(line - 1);
        if (place.tree->text().substr(above, line - above).find("#pragma") != std::string_view::npos) {
            m_splices.push_back(
                {place, above, above, indentationOf(*place.tree, *place.statement) + statement + "\n"});
            return *this;
        }
    }
    m_splices.push_back({place, begin, begin, statement + separatorAt(place)});
    return *this;
}

SourceEdit& SourceEdit::insertAfter(const StatementPlace& place, const std::string& statement) {
    append(place, separatorAt(place) + statement);
    return *this;
}

SourceEdit& SourceEdit::insertOutside(const StatementPlace& branch, const StatementPlace& after,
                                      const std::string& statement) {
    const std::string separator = separatorAt(branch);
    append(after, separator + "}" + separator + statement + separator + "if (" +
                      branch.tree->textOf(branch.statement->head) + ") {");
    return *this;
}

SourceEdit& SourceEdit::replace(const StatementPlace& place, const std::vector<std::string>& statements) {
    std::string text;
    for (const std::string& statement : statements)
        text += (text.empty() ? "" : separatorAt(place)) + statement;
    append(place, "");
    return replaceTokens(place, place.statement->tokens, text);
}

SourceEdit& SourceEdit::remove(const StatementPlace& place) {
    const Tokens tokens = place.statement->tokens;
    const std::size_t begin = place.tree->beginOf(tokens.front());
    m_splices.push_back({place, separatorAt(place) == " " ? begin : place.tree->lineStartAt(begin) - 1,
                         place.tree->endOf(tokens.back()), ""});
    return *this;
}

SourceEdit& SourceEdit::replaceTokens(const StatementPlace& place, Tokens tokens, const std::string& text) {
    m_splices.push_back({place, place.tree->beginOf(tokens.front()), place.tree->endOf(tokens.back()), text});
    return *this;
}

void SourceEdit::addTo(std::vector<Fix>& fixes, std::string advice) const {
    if (m_splices.empty())
        return;
    std::vector<Splice> splices = m_splices;
    std::ranges::stable_sort(splices, {}, [](const Splice& each) { return std::pair(each.begin, each.end); });
    const StatementPlace& first = splices.front().place;
    const std::string_view source = first.tree->text();
    const auto lineAt = [source](std::size_t offset) {
        return static_cast<std::uint32_t>(std::ranges::count(source.substr(0, offset), '\n') + 1);
    };
    std::size_t done = first.tree->lineStartAt(splices.front().begin);
    Fix fix{.file = first.file->name, .firstLine = lineAt(done), .advice = std::move(advice)};
    for (const Splice& splice : splices) {
        if (splice.place.file != first.file || splice.begin < done)
            return;
        fix.text.append(source.substr(done, splice.begin - done)).append(splice.text);
        done = splice.end;
    }
    fix.lastLine = lineAt(done);
    fix.text.append(source.substr(done, source.find('\n', done) - done)).append("\n");
    if (std::ranges::count(fixes, fix.text, &Fix::text) == 0)
        fixes.push_back(std::move(fix));
}

} // namespace blockscope
