#include "gpu/analysis/wording/fix_proposals.h"

#include "gpu/analysis/wording/atomic_proposals.h"
#include "gpu/analysis/wording/phrases.h"

#include <algorithm>
#include <set>

namespace blockscope {
namespace {

using StatementKind = Statement::Kind;

/// What an expression is computed from, through the variables of its function.
class Ingredients {
public:
    Ingredients(Tokens expression, const Statement& function) : m_function(function.tokens) {
        for (m_pending.push_back(expression); !m_pending.empty();) {
            const Tokens next = m_pending.back();
            m_pending.pop_back();
            read(next);
        }
    }

    /// A name, or a coordinate such as "threadIdx.x".
    [[nodiscard]] bool has(const std::string& name) const { return m_names.contains(name); }
    /// It only adds and multiplies, and none of its variables is set twice, except by a stride.
    [[nodiscard]] bool isPolynomial() const { return m_isPolynomial; }
    [[nodiscard]] bool hasWarpIndex() const { return m_hasWarpIndex; }

private:
    void read(Tokens expression) {
        for (std::size_t i = 0; i < expression.size(); ++i) {
            const std::string text(expression[i].text);
            const std::string_view next = textAt(expression, i + 1);
            if (!expression[i].isWord()) {
                m_isPolynomial &= !isAmong(text, "[ % / & > ? ^ | ->");
                m_hasWarpIndex |= (text == "/" && isAmong(next, "32 warpSize")) ||
                                  spellingOf(tokensBetween(expression, i, i + 3)) == ">>5";
            } else if (textAt(expression, i - 1) != ".") {
                m_isPolynomial &= next != "(";
                if (next == ".")
                    m_names.insert(text + "." + std::string(textAt(expression, i + 2)));
                if (m_names.insert(text).second)
                    findValuesOf(text);
            }
        }
    }

    void findValuesOf(const std::string& name) {
        int assignments = 0;
        for (std::size_t i = 0; i < m_function.size(); ++i) {
            if (m_function[i].text != name || textAt(m_function, i - 1) == ".")
                continue;
            const std::string after = spellingOf(tokensBetween(m_function, i + 1, i + 3));
            m_isPolynomial &= !isAmong(after, "++ -- -= *= /=") &&
                              !isAmong(spellingOf(tokensBetween(m_function, i - 2, i)), "++ --");
            if (after != "+=" && (!after.starts_with('=') || after == "=="))
                continue;
            std::size_t end = i + 2;
            for (; end < m_function.size() && !isAmong(m_function[end].text, "; , )"); ++end)
                end = isAmong(m_function[end].text, "( [ {") ? closingBracket(m_function, end) : end;
            const Tokens value = tokensBetween(m_function, i + 2, end);
            m_pending.push_back(value);
            // A loop that strides by the size of the launch is meant to keep the threads apart.
            m_isPolynomial &= after == "+=" ? mentions(value, "blockDim gridDim") : ++assignments == 1;
        }
    }

    Tokens m_function;
    std::vector<Tokens> m_pending;
    std::set<std::string> m_names;
    bool m_isPolynomial = true;
    bool m_hasWarpIndex = false;
};

bool differsByThread(const Statement& branch, const Statement& function) {
    const Ingredients head(branch.head, function);
    return head.has("threadIdx") || head.has("thread_rank");
}

/// True if only some of a block's threads may get inside the first `depth` statements.
bool isDivergent(const Nesting& nesting, std::size_t depth) {
    return std::any_of(
        nesting.begin(), nesting.begin() + static_cast<std::ptrdiff_t>(depth),
        [](const StatementPlace& place) { return differsByThread(*place.statement, *place.function); });
}

/// True if some threads may have returned before they get there.
bool followsReturn(const Nesting& nesting) {
    return std::ranges::any_of(nesting, [](const StatementPlace& place) {
        return place.parent != nullptr &&
               std::any_of(place.parent->children.data(), place.statement, [&](const Statement& earlier) {
                   return mentions(earlier.tokens, "return") && differsByThread(earlier, *place.function);
               });
    });
}

class BarrierProposals {
public:
    /// `first` stands before `second` in the source.
    BarrierProposals(const Trace& trace, const Nesting& first, const Nesting& second, bool isSameWarp)
        : m_trace(trace), m_first(first), m_second(second), m_depth(commonDepth(first, second)),
          m_isSameWarp(isSameWarp) {}

    void propose(std::vector<Fix>& fixes, const std::string& call, bool isOneIteration) {
        m_call = call;
        const std::string put = "Put " + call + " ";
        const std::optional<StatementPlace> end = endOfLoop(m_depth);
        SourceEdit alone;
        SourceEdit withEnd;
        const std::string within = separate(alone, false);
        separate(withEnd, end.has_value());
        if (!within.empty() && (isOneIteration || !isOneStatement()))
            alone.addTo(fixes, within + ".");
        if (!isOneIteration)
            proposeStartOfIteration(fixes);
        if (end && !isOneIteration)
            closeIteration({}, *end).addTo(fixes, put + endPhrase(*end) + ".");
        if (!within.empty() && end)
            (isLastOfLoop(*end) ? withEnd : closeIteration(withEnd, *end))
                .addTo(fixes, within + ", and another at the end of each iteration.");
        if (!within.empty())
            alone.addTo(fixes, within + ".");
        if (const auto outer = end ? endOfLoop(m_loopDepth) : std::nullopt)
            closeIteration({}, *outer).addTo(fixes, put + endPhrase(*outer) + ".");
    }

private:
    [[nodiscard]] bool isOneStatement() const { return m_depth == std::min(m_first.size(), m_second.size()); }
    [[nodiscard]] bool mayStandAt(std::size_t depth) const {
        return m_call != "__syncthreads()" || !isDivergent(m_first, depth);
    }
    [[nodiscard]] bool isLastOfLoop(const StatementPlace& end) const {
        return isOneStatement() && m_first[splitDepth()].statement == end.statement;
    }

    /// The last statement of the innermost loop above `depth` that a barrier can end, and does not yet.
    std::optional<StatementPlace> endOfLoop(std::size_t depth) {
        for (m_loopDepth = depth; m_loopDepth-- > 0;) {
            const StatementPlace& loop = m_first[m_loopDepth];
            if (!loop.is(StatementKind::Loop) || loop.statement->children.empty() ||
                !mayStandAt(m_loopDepth + 1))
                continue;
            StatementPlace last = loop.child(loop.statement->children.front());
            if (last.is(StatementKind::Block) && !last.statement->children.empty())
                last = last.child(last.statement->children.back());
            return isBarrier(*last.statement, m_isSameWarp) ? std::nullopt : std::optional(last);
        }
        return std::nullopt;
    }

    /// For the innermost loop, if a `continue` can skip its end.
    void proposeStartOfIteration(std::vector<Fix>& fixes) const {
        std::size_t depth = m_depth;
        while (depth > 0 && !m_first[depth - 1].is(StatementKind::Loop))
            --depth;
        if (depth == 0 || depth >= m_first.size() || !m_first[depth].is(StatementKind::Block) ||
            !mayStandAt(depth))
            return;
        const StatementPlace& body = m_first[depth];
        const std::vector<Statement>& statements = body.statement->children;
        const auto skip = std::ranges::find_if(statements, [](const Statement& each) {
            return each.kind != StatementKind::Loop && mentions(each.tokens, "continue");
        });
        const auto skipped = std::find_if(
            skip, statements.end(), [this](const Statement& each) { return isBarrier(each, m_isSameWarp); });
        if (skip == statements.end())
            return;
        const auto lineOf = [&](std::uint32_t line) { return linePhrase(m_trace, body, line); };
        SourceEdit()
            .insertBefore(body.child(statements.front()), m_call + ";")
            .addTo(fixes, "Put " + m_call + " before " + lineOf(statements.front().firstLine()) +
                              ", at the start of each iteration: the continue at " +
                              lineOf(std::ranges::find(skip->tokens, "continue", &SourceToken::text)->line) +
                              " skips " +
                              (skipped == statements.end()
                                   ? "the end of one."
                                   : "the barrier at " + lineOf(skipped->firstLine()) + "."));
    }

    [[nodiscard]] SourceEdit closeIteration(SourceEdit edit, const StatementPlace& last) const {
        return edit.insertAfter(last, m_call + ";");
    }

    [[nodiscard]] std::string endPhrase(const StatementPlace& last) const {
        const std::string loop = linePhrase(m_trace, last, m_first[m_loopDepth].statement->firstLine());
        const std::string end = linePhrase(m_trace, last, last.statement->lastLine());
        return (end == loop ? "" : "after " + end + ", ") + "at the end of each iteration of the loop at " +
               loop;
    }

    /// Puts a barrier between the two accesses of one iteration, and says so. Empty if it cannot.
    std::string separate(SourceEdit& edit, bool mayCloseIteration) {
        if (isOneStatement())
            return splitStatement(edit, mayCloseIteration);
        const StatementPlace& first = m_first[m_depth];
        const StatementPlace& second = m_second[m_depth];
        if (first.parent == nullptr || first.parent->kind != StatementKind::Block ||
            std::any_of(first.statement, second.statement,
                        [this](const Statement& each) { return isBarrier(each, m_isSameWarp); }))
            return {};
        // Statements that follow the first access at once tend to be of its kind, as when two tiles are
        // filled.
        const StatementPlace last = m_first[m_depth - 1].child(*std::prev(second.statement));
        const std::string place = linePhrase(m_trace, last, last.statement->lastLine());
        if (mayStandAt(m_depth)) {
            edit.insertAfter(last, m_call + ";");
            return "Put " + m_call + " after " + place;
        }
        const StatementPlace& branch = m_first[std::max<std::size_t>(m_depth, 2) - 2];
        if (!isLoneIf(branch) || branch.parent->kind != StatementKind::Block || !mayStandAt(m_depth - 2))
            return {};
        edit.insertOutside(branch, last, m_call + ";");
        return "End the branch after " + place + ", and put " + m_call + " there, where all threads reach it";
    }

    [[nodiscard]] static bool isLoneIf(const StatementPlace& place) {
        return place.statement->tokens.front().text == "if" && place.statement->children.size() == 1;
    }

    /// That of the `if` that holds nothing but the statement, or else its own.
    [[nodiscard]] std::size_t splitDepth() const {
        std::size_t depth = m_depth - 1;
        if (depth > 1 && m_first[depth - 1].is(StatementKind::Block) &&
            m_first[depth - 1].statement->children.size() == 1)
            --depth;
        return depth > 0 && isLoneIf(m_first[depth - 1]) ? depth - 1 : m_depth - 1;
    }

    /// For one statement that reads another thread's cell and writes its own.
    std::string splitStatement(SourceEdit& edit, bool mayCloseIteration) {
        const StatementPlace& own = m_first[m_depth - 1];
        const StatementPlace& whole = m_first[splitDepth()];
        const std::optional<AssigningStatement> assignment = assignmentOf(*own.statement);
        if (!assignment || assignment->value.empty() || !mayStandAt(splitDepth()))
            return {};
        const std::string name = unusedNameAt(own, "value");
        const std::string value = own.tree->textOf(assignment->value);
        const std::string test = own.tree->textOf(whole.statement->head);
        std::vector<std::string> statements{
            "const auto " + name + " = " + (test.empty() ? value : "(" + test + ") ? " + value + " : 0") +
                ";",
            m_call + ";",
            (test.empty() ? "" : "if (" + test + ") ") + own.tree->textOf(assignment->target) + " " +
                std::string(assignment->operation) + "= " + name + ";"};
        if (const auto end = endOfLoop(m_depth); mayCloseIteration && end && isLastOfLoop(*end))
            statements.push_back(m_call + ";");
        edit.replace(whole, statements);
        return "Split " + linePhrase(m_trace, own, own.statement->firstLine()) +
               " into a read and a write, with " + m_call + " between them";
    }

    const Trace& m_trace;
    const Nesting& m_first;
    const Nesting& m_second;
    std::size_t m_depth;
    bool m_isSameWarp;
    std::string m_call;
    /// Of the loop that `endOfLoop` found last.
    std::size_t m_loopDepth = 0;
};

/// The first of its statements that `other` is not in, or else its last.
const StatementPlace& outermostApart(const Nesting& nesting, const Nesting& other) {
    std::size_t depth = std::min(commonDepth(nesting, other), nesting.size() - 1);
    while (depth + 1 < nesting.size() && nesting[depth].is(StatementKind::Block))
        ++depth;
    return nesting[depth];
}

} // namespace

bool isBarrier(const Statement& statement, bool isSameWarp) {
    return statement.kind == StatementKind::Simple && statement.children.empty() &&
           (mentions(statement.tokens,
                     "__syncthreads __syncthreads_count __syncthreads_and __syncthreads_or") ||
            spellingOf(statement.tokens).ends_with(".sync();") ||
            (isSameWarp && mentions(statement.tokens, "__syncwarp")));
}

std::string linePhrase(const Trace& trace, const StatementPlace& place, std::uint32_t line) {
    return linePhrase(trace, SourcePosition{place.file->name, line});
}

std::vector<Fix> proposeBarriers(const Trace& trace, Nesting a, Nesting b, bool isSameWarp,
                                 bool isOneIteration) {
    const std::size_t depth = commonDepth(a, b);
    if (depth == 0)
        return {};
    if (depth < std::min(a.size(), b.size()) && a[depth].parent == b[depth].parent &&
        a[depth].parent != nullptr && a[depth].statement > b[depth].statement)
        std::swap(a, b);
    const bool isInBranchOfLanes =
        std::ranges::any_of(std::span(a).first(depth), [](const StatementPlace& place) {
            return place.is(StatementKind::If) &&
                   (mentions(place.statement->head, "32 warpSize") ||
                    Ingredients(place.statement->head, *place.function).hasWarpIndex());
        });
    // Where only some threads are left, as in the last warp of a reduction, the lanes' own barrier comes
    // first.
    std::vector<std::string> calls{"__syncthreads()"};
    if (isSameWarp)
        calls.emplace(followsReturn(a) || isInBranchOfLanes ? calls.begin() : calls.end(), "__syncwarp()");
    std::vector<Fix> fixes;
    for (const std::string& call : calls)
        BarrierProposals(trace, a, b, isSameWarp).propose(fixes, call, isOneIteration);
    return fixes;
}

void proposeBarrierAfterBranch(std::vector<Fix>& fixes, const Nesting& barrier) {
    if (barrier.size() < 3 || !isBarrier(*barrier.back().statement, false))
        return;
    const StatementPlace& own = barrier.back();
    const StatementPlace& branch = barrier[barrier.size() - 3];
    if (!branch.is(StatementKind::If) || branch.statement->children.size() != 1 ||
        own.parent->kind != StatementKind::Block || own.statement == own.parent->children.data())
        return;
    const std::string call = own.tree->textOf(own.statement->tokens);
    SourceEdit edit;
    edit.remove(own);
    if (own.statement == &own.parent->children.back())
        edit.insertAfter(branch, call);
    else
        edit.insertOutside(branch, own, call);
    edit.addTo(fixes);
}

void addReleaseFence(SourceEdit& edit, const Nesting& access, const Nesting& signal,
                     const std::string& fence) {
    if (!signal.empty())
        edit.insertBefore(outermostApart(signal, access), fence);
}

std::string addAcquireFence(SourceEdit& edit, const Trace& trace, const Nesting& signal,
                            const Nesting& access, const std::string& fence) {
    if (signal.empty() || access.empty())
        return {};
    // Inside the branch that the flag decides on, only the threads that need the fence pay for it.
    const std::size_t depth = std::min(commonDepth(signal, access), signal.size() - 1);
    if (depth + 1 < access.size() && access[depth].is(StatementKind::If)) {
        StatementPlace first = access[depth + 1];
        if (first.is(StatementKind::Block) && !first.statement->children.empty())
            first = first.child(first.statement->children.front());
        edit.insertBefore(first, fence);
        return "before " + linePhrase(trace, first, first.statement->firstLine());
    }
    const StatementPlace& read = outermostApart(signal, access);
    edit.insertAfter(read, fence);
    return "after " + linePhrase(trace, read, read.statement->lastLine());
}

void widenScope(SourceEdit& edit, const Nesting& statement) {
    constexpr std::string_view kSuffix = "_block";
    if (statement.empty())
        return;
    const StatementPlace& place = statement.back();
    for (const SourceToken& token :
         place.is(StatementKind::Simple) ? place.statement->tokens : place.statement->head)
        if (const std::string_view name = token.text;
            name.ends_with(kSuffix) && (name.starts_with("atomic") || name.starts_with("__threadfence")))
            edit.replaceTokens(place, {&token, 1}, std::string(name.substr(0, name.size() - kSuffix.size())));
}

std::optional<std::string> ownCellIndex(const Nesting& update, const std::vector<std::string>& coordinates) {
    const auto assignment = update.empty() ? std::nullopt : assignmentOf(*update.back().statement);
    if (!assignment || assignment->target.back().text != "]")
        return std::nullopt;
    const Tokens target = assignment->target;
    const Tokens index =
        tokensBetween(target, openingBracket(target, target.size() - 1) + 1, target.size() - 1);
    const Ingredients ingredients(index, *update.back().function);
    if (!ingredients.isPolynomial() ||
        !std::ranges::all_of(coordinates, [&](const std::string& name) { return ingredients.has(name); }))
        return std::nullopt;
    return update.back().tree->textOf(index);
}

} // namespace blockscope
