#include "gpu/analysis/explain/line_ranking.h"

#include "gpu/analysis/explain/usual_mistakes.h"
#include "gpu/analysis/wording/source_edit.h"
#include "gpu/source/assignments.h"
#include "gpu/source/source_outline.h"

#include <algorithm>
#include <set>
#include <utility>

namespace blockscope {
namespace {

constexpr std::size_t kMostLinesNamed = 6;

/// The lines of one function.
class LineRanker {
public:
    LineRanker(SourceStatements& statements, const StatementPlace& function, Diagnosis& diagnosis)
        : m_statements(statements), m_body(*function.statement), m_file(function.file->name),
          m_all(assignmentsIn(m_body)), m_told(diagnosis) {}

    /// From the line that the diagnosis has first.
    void followFirstLine() {
        const FindingSite first = m_told.sites.front();
        if (isAmong(first.role, "loop condition"))
            return followBound(m_statements.nestingOf({m_file, first.line}));
        if (m_told.clues.index == Clues::Index::Right)
            return;
        std::vector<ArrayUse> uses;
        for (const Assignment& each : m_all)
            if (each.line() <= first.line && first.line <= each.value.back().line)
                for (const ArrayUse& use :
                     arrayUsesIn(first.role == "write" && !isShared(each.name) ? each.target : each.value))
                    if (!isShared(use.name))
                        uses.push_back(use);
        const auto isOfOther = [this](const ArrayUse& use) { return use.name != m_told.clues.array; };
        if (!std::ranges::all_of(uses, isOfOther))
            std::erase_if(uses, isOfOther);
        for (const ArrayUse& use : uses) {
            followIndex(use.index, uses.size() == 1);
            // `row[i]` has the rest of its index where the pointer is set.
            for (const Assignment& each : m_all)
                if (each.name == use.name && isOfPointer(each) && use.index.size() == 1 &&
                    mentions(each.value, m_told.clues.array))
                    putFirst(each.line(), "index");
        }
    }

    /// Back from the store at `line`.
    void followValue(std::uint32_t line) {
        const std::vector<const Assignment*> steps = stepsTo(line);
        const Clues& clues = m_told.clues;
        if (clues.cells == Clues::Cells::Fewer)
            followLostLoads(steps);
        for (const Assignment* step : steps)
            if (clues.lacksTerms && overwrites(*step))
                putFirst(step->line(), "assignment");
            else if (clues.usedOneCell && readsOneCellInItsLoop(*step))
                putFirst(step->line(), "read");
        if (clues.value != Clues::Value::Unknown)
            rankArithmetic(steps);
        if (!clues.unwrittenArray.empty())
            followFilling(clues.unwrittenArray);
        for (const Assignment* step : steps)
            if (clues.lacksTerms && step->loop != nullptr)
                if (const Statement* branch = ifAround(*step);
                    branch != nullptr && isWithin(branch->tokens.data(), step->loop->tokens))
                    m_told.pointTo({m_file, branch->firstLine()}, "condition");
        for (const Assignment* step : steps)
            if (clues.lacksTerms && operationsIn(*step) > 0)
                m_told.pointTo({m_file, step->line()}, "value");
    }

private:
    void putFirst(std::uint32_t line, const char* role) { m_told.putFirst({m_file, line}, role); }

    [[nodiscard]] static bool isOfPointer(const Assignment& step) {
        return step.isDeclaration && step.target.data()[-1].text == "*";
    }

    [[nodiscard]] bool isShared(std::string_view array) const {
        return std::ranges::any_of(m_body.children, [&](const Statement& each) {
            return each.kind == Statement::Kind::Simple && mentions(each.tokens, "__shared__") &&
                   mentions(each.tokens, array);
        });
    }

    /// The innermost that has no `else`; null if there is none.
    [[nodiscard]] const Statement* ifAround(const Assignment& step) const {
        const Statement* found = nullptr;
        for (const StatementPlace& place : m_statements.nestingOf({m_file, step.line()}))
            if (place.is(Statement::Kind::If) && place.statement->children.size() == 1)
                found = place.statement;
        return found;
    }

    /// The last before `use` that gives the variable a value. Null also for a thread's own coordinate, as in
    /// `blockIdx.x * TILE + threadIdx.x`, which is seldom at fault.
    [[nodiscard]] const Assignment* computationOf(const SourceToken& use) const {
        const Assignment* last = nullptr;
        for (const Assignment& each : m_all)
            if (each.name == use.text && !each.isOfCell() && &each.value.back() < &use)
                last = &each;
        if (last == nullptr || last->value.size() == 1)
            return last != nullptr && last->value[0].isWord() ? last : nullptr;
        const auto count = [&](const char* sign) {
            return std::ranges::count(last->value, sign, &SourceToken::text);
        };
        const bool isCoordinate = mentions(last->value, "blockIdx")
                                      ? count("*") == 1 && count("+") == 1 && count("-") == 0
                                      : last->value.size() == 3 && mentions(last->value, "threadIdx");
        return isCoordinate ? nullptr : last;
    }

    /// An index that only joins variables has its arithmetic where they are computed.
    void followIndex(Tokens index, bool mayComeFirst) {
        const std::string signs = [&] {
            std::string all;
            for (const SourceToken& token : index)
                all += token.isWord() ? "v" : token.text;
            return all;
        }();
        const Clues::Index clue = m_told.clues.index;
        const SourceToken* likeliest = signs == "v" || signs == "v+v" || (signs == "v+0")    ? &index.front()
                                       : signs == "v*v+v" && clue == Clues::Index::RowOff    ? &index.front()
                                       : signs == "v*v+v" && clue == Clues::Index::ColumnOff ? &index.back()
                                                                                             : nullptr;
        if (const Assignment* computed =
                likeliest != nullptr && mayComeFirst ? computationOf(*likeliest) : nullptr)
            putFirst(computed->line(), "index");
        for (const SourceToken& token : index)
            if (const Assignment* computed = token.isWord() ? computationOf(token) : nullptr)
                m_told.pointTo({m_file, computed->line()}, "index");
    }

    /// `for (int t = 0; t < tiles; ++t)` leaves it all to where `tiles` is computed.
    void followBound(const Nesting& nesting) {
        if (nesting.empty())
            return;
        const Tokens head = nesting.back().statement->head;
        const std::string text = spellingOf(head);
        const bool isPlain =
            text.find("=0;") != std::string::npos && mentions(head, "+") && !mentions(head.last(3), "=");
        for (std::size_t i = 0; i < head.size(); ++i) {
            const Assignment* computed = head[i].isWord() ? computationOf(head[i]) : nullptr;
            const bool standsAlone = textAt(head, i + 1) == ";" &&
                                     textAt(head, i - 1) == (m_told.clues.lacksFirstCells ? "=" : "<");
            if (computed != nullptr && standsAlone && (isPlain || m_told.clues.lacksFirstCells))
                putFirst(computed->line(), "bound");
            else if (computed != nullptr)
                m_told.pointTo({m_file, computed->line()}, "bound");
        }
        // `while (i < n)` has its step in its body.
        for (const Assignment& each : m_all)
            if (head.size() == 3 && each.loop == nesting.back().statement && each.name == head[0].text)
                putFirst(each.line(), "step");
    }

    /// Cells go missing where a loop's counter is in no index, one cell is loaded twice, or what was loaded
    /// is not used.
    void followLostLoads(const std::vector<const Assignment*>& steps) {
        std::set<std::pair<const Statement*, std::string>> loads;
        for (const Assignment* step : steps)
            for (const ArrayUse& use : arrayUsesIn(step->value)) {
                if (isShared(use.name))
                    continue;
                const bool isInIdleLoop = std::ranges::any_of(
                    m_statements.nestingOf({m_file, step->line()}), [](const StatementPlace& place) {
                        const Tokens head = place.statement->head;
                        const auto equals = std::ranges::find(head, "=", &SourceToken::text);
                        return place.is(Statement::Kind::Loop) && equals != head.end() &&
                               equals != head.begin() && !place.statement->children.empty() &&
                               !mentions(place.statement->children[0].tokens, (equals - 1)->text);
                    });
                const Assignment* index = use.index.size() == 1 ? computationOf(use.index[0]) : nullptr;
                if (isInIdleLoop)
                    putFirst((index != nullptr ? index : step)->line(), "index");
                else if (!loads.emplace(step->loop, std::string(use.name) + "[" + spellingOf(use.index))
                              .second &&
                         ifAround(*step) == ifAround(*steps.front()))
                    putFirst(step->line(), "read");
            }
        const auto isUnusedLoad = [&](const Assignment& each) {
            return each.isDeclaration && mentions(each.value, "[") &&
                   std::ranges::count(m_body.tokens, each.name, &SourceToken::text) == 1;
        };
        if (!steps.empty() && std::ranges::any_of(m_all, isUnusedLoad))
            putFirst(std::ranges::max(steps, {}, [](const Assignment* step) { return operationsIn(*step); })
                         ->line(),
                     "value");
    }

    /// The assignments through which values reach that line, in the order of the source.
    [[nodiscard]] std::vector<const Assignment*> stepsTo(std::uint32_t line) const {
        std::set<std::string_view> names;
        if (const Nesting nesting = m_statements.nestingOf({m_file, line}); !nesting.empty())
            for (const std::string_view name : operandsIn(nesting.back().statement->tokens))
                names.insert(name);
        std::vector<const Assignment*> steps;
        for (std::size_t known = 0; std::exchange(known, names.size()) < names.size();) {
            steps.clear();
            for (const Assignment& each : m_all)
                if (names.contains(each.name) && !isOfPointer(each)) {
                    // A condition's operands are no part of the value, and a coordinate goes into an index.
                    const auto question = std::ranges::find(each.value, "?", &SourceToken::text);
                    const std::vector<std::string_view> operands = operandsIn(
                        question == each.value.end() ? each.value : Tokens(question, each.value.end()));
                    if (std::ranges::any_of(operands,
                                            [](std::string_view name) { return name.ends_with("Idx"); }))
                        continue;
                    steps.push_back(&each);
                    names.insert(operands.begin(), operands.end());
                }
        }
        return steps;
    }

    /// True for `=` where `+=` seems meant: it drops a value that nothing has read.
    [[nodiscard]] bool overwrites(const Assignment& step) const {
        if (step.isDeclaration || !step.sign.empty() || step.value.size() == 1 || step.loop != nullptr)
            return false;
        return std::ranges::any_of(m_all, [&](const Assignment& earlier) {
            if (earlier.name != step.name || &earlier >= &step || !mentions(earlier.value, "["))
                return false;
            if (spellingOf(earlier.target) != spellingOf(step.target))
                return false;
            const Tokens between(earlier.value.data(), step.target.data());
            return !mentions(between, "else") && !mentions(between, step.name) &&
                   !mentions(step.value, step.name);
        });
    }

    [[nodiscard]] bool readsOneCellInItsLoop(const Assignment& step) const {
        if (step.loop == nullptr)
            return false;
        const Tokens head = step.loop->head;
        const auto changes = [&](const SourceToken& token) {
            for (std::size_t i = 0; i < head.size(); ++i)
                if (head[i].text == token.text && textAt(head, i + 1) == "=")
                    return true;
            return std::ranges::any_of(m_all, [&](const Assignment& each) {
                return each.name == token.text && isWithin(each.target.data(), step.loop->tokens);
            });
        };
        return std::ranges::any_of(arrayUsesIn(step.value), [&](const ArrayUse& use) {
            return use.name != step.name && std::ranges::none_of(use.index, changes);
        });
    }

    /// Those among `signs`, outside subscripts and conditions.
    [[nodiscard]] static std::size_t operationsIn(const Assignment& step,
                                                  std::string_view signs = "+ - * / (") {
        std::size_t count = !step.sign.empty() && isAmong(step.sign, signs) ? 1 : 0;
        for (std::size_t i = 0; i < step.value.size(); ++i)
            if (step.value[i].text == "[")
                i = closingBracket(step.value, i);
            else if (step.value[i].text == "?")
                count = 0;
            else
                count += isAmong(step.value[i].text, signs) ? 1 : 0;
        return count;
    }

    void rankArithmetic(std::vector<const Assignment*> steps) {
        const auto likelihood = [&](const Assignment* step) {
            const bool isFirstValue =
                step->value.size() == 1 && !step->value[0].isWord() && !step->isOfCell();
            const Clues::Value clue = m_told.clues.value;
            const bool fits = clue == Clues::Value::Offset    ? isFirstValue
                              : clue == Clues::Value::Sign    ? operationsIn(*step, "-") > 0
                              : clue == Clues::Value::Product ? operationsIn(*step, "*") > 0
                              : clue == Clues::Value::Factor
                                  ? step->loop == nullptr && operationsIn(*step, "* /") > 0
                                  : false;
            return (fits ? 100 : 0) + 2 * operationsIn(*step) + operationsIn(*step, "-");
        };
        std::ranges::stable_sort(steps, {}, likelihood);
        for (const Assignment* step : steps)
            if (likelihood(step) > 0)
                putFirst(step->line(), "value");
    }

    /// A cell of a tile stays unwritten if the condition of some store leaves it out.
    void followFilling(std::string_view array) {
        for (const Assignment& store : m_all) {
            if (store.name != array || mentions(store.value, array))
                continue;
            if (const Statement* branch = ifAround(store))
                putFirst(branch->firstLine(), "condition");
            else if (store.loop != nullptr && mentions(store.loop->head, "threadIdx"))
                putFirst(store.loop->firstLine(), "loop");
            m_told.pointTo({m_file, store.line()}, "write");
        }
    }

    SourceStatements& m_statements;
    const Statement& m_body;
    std::string m_file;
    std::vector<Assignment> m_all;
    Diagnosis& m_told;
};

/// By line, without braces.
std::map<std::uint32_t, std::string> linesOfCode(const Statement& body) {
    std::map<std::uint32_t, std::string> lines;
    for (const SourceToken& token : body.tokens)
        if (!isAmong(token.text, "{ }"))
            lines[token.line].append(token.text).append(" ");
    return lines;
}

} // namespace

void preferLinesThatDiffer(const Trace& trace, const SourcePosition& reference, Diagnosis& diagnosis) {
    constexpr std::size_t kMostLinesThatDiffer = 3;
    SourceStatements statements(trace);
    const Nesting theirs = statements.nestingOf(reference);
    const Nesting own = diagnosis.sites.empty()
                            ? Nesting()
                            : statements.nestingOf({diagnosis.sites[0].file, diagnosis.sites[0].line});
    if (theirs.empty() || own.empty())
        return;
    std::map<std::uint32_t, std::string> lines = linesOfCode(*own.front().statement);
    const std::size_t all = lines.size();
    for (const auto& line : linesOfCode(*theirs.front().statement))
        std::erase_if(lines, [&](const auto& each) { return each.second == line.second; });
    if (lines.size() > kMostLinesThatDiffer || 2 * lines.size() > all)
        return;
    const std::string& file = own.front().file->name;
    for (const auto& line : lines)
        diagnosis.pointTo({file, line.first}, "differs");
    std::stable_partition(diagnosis.sites.begin(), diagnosis.sites.end(), [&](const FindingSite& site) {
        return site.file == file && lines.contains(site.line);
    });
    diagnosis.sites.resize(std::min(diagnosis.sites.size(), kMostLinesNamed));
}

void rankLines(const Trace& trace, const SourcePosition& write, Diagnosis& diagnosis) {
    SourceStatements statements(trace);
    if (!diagnosis.sites.empty())
        if (const Nesting first = statements.nestingOf({diagnosis.sites[0].file, diagnosis.sites[0].line});
            !first.empty())
            LineRanker(statements, first.front(), diagnosis).followFirstLine();
    if (const Nesting last = statements.nestingOf(write); !last.empty())
        LineRanker(statements, last.front(), diagnosis).followValue(write.line);
    std::set<const Statement*> functions;
    for (const FindingSite& site : diagnosis.clues.blamesGrid ? std::vector<FindingSite>() : diagnosis.sites)
        if (const Nesting nesting = statements.nestingOf({site.file, site.line});
            !nesting.empty() && functions.insert(nesting.front().statement).second)
            for (const FindingSite& odd : linesLikeMistakes(*nesting.front().statement, diagnosis.clues))
                diagnosis.putFirst({site.file, odd.line}, odd.role);
    diagnosis.sites.resize(std::min(diagnosis.sites.size(), kMostLinesNamed));
}

} // namespace blockscope
