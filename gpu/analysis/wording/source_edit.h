#pragma once

#include "gpu/analysis/finding.h"
#include "gpu/source/statements.h"

#include <map>

namespace blockscope {

/// A statement in its file.
struct StatementPlace {
    const SourceFile* file = nullptr;
    const StatementTree* tree = nullptr;
    /// The body of its function.
    const Statement* function = nullptr;
    /// Null for that body itself.
    const Statement* parent = nullptr;
    const Statement* statement = nullptr;

    [[nodiscard]] bool is(Statement::Kind kind) const { return statement->kind == kind; }
    [[nodiscard]] StatementPlace child(const Statement& inner) const {
        return {file, tree, function, statement, &inner};
    }
};

/// The statements that enclose an instruction, from the kernel's body inwards and through the calls on the
/// way.
using Nesting = std::vector<StatementPlace>;

/// Finds the statements of a trace's sources. It reads each file once, when first asked.
class SourceStatements {
public:
    explicit SourceStatements(const Trace& trace) : m_trace(trace) {}

    /// Empty where the source does not show it.
    [[nodiscard]] Nesting nestingOf(const SourcePosition& position);
    [[nodiscard]] Nesting nestingOf(const Event& event);
    [[nodiscard]] const Trace& trace() const { return m_trace; }

private:
    const Trace& m_trace;
    std::map<std::string, StatementTree> m_trees;
};

/// How many statements two nestings start with in common.
[[nodiscard]] std::size_t commonDepth(const Nesting& a, const Nesting& b);

/// `name`, or another that the function does not use yet.
[[nodiscard]] std::string unusedNameAt(const StatementPlace& place, std::string name);

/// Changes to statements that keep the file's layout, and add braces where a lone statement becomes two.
class SourceEdit {
public:
    SourceEdit& insertBefore(const StatementPlace& place, const std::string& statement);
    SourceEdit& insertAfter(const StatementPlace& place, const std::string& statement);
    /// Ends the `if` at `branch` after one of its statements, and starts another like it after `statement`.
    SourceEdit& insertOutside(const StatementPlace& branch, const StatementPlace& after,
                              const std::string& statement);
    SourceEdit& replace(const StatementPlace& place, const std::vector<std::string>& statements);
    /// The statement is not the first of its block.
    SourceEdit& remove(const StatementPlace& place);
    /// `tokens` are of the statement at `place`.
    SourceEdit& replaceTokens(const StatementPlace& place, Tokens tokens, const std::string& text);

    /// Adds the changes to `fixes` as one, unless that has it, or there are none, or they overlap or are of
    /// several files.
    void addTo(std::vector<Fix>& fixes, std::string advice = {}) const;

private:
    struct Splice {
        StatementPlace place;
        std::size_t begin = 0;
        std::size_t end = 0;
        std::string text;
    };

    /// What parts two statements at `place`: a line end with its indentation, or a space.
    [[nodiscard]] static std::string separatorAt(const StatementPlace& place);
    void append(const StatementPlace& place, const std::string& text);

    std::vector<Splice> m_splices;
    std::vector<const Statement*> m_braced;
};

} // namespace blockscope
