#include "gpu/analysis/wording/atomic_proposals.h"

#include <algorithm>

namespace blockscope {
namespace {

Tokens withoutParentheses(Tokens tokens) {
    return textAt(tokens, 0) == "(" && closingBracket(tokens, 0) + 1 == tokens.size()
               ? tokensBetween(tokens, 1, tokens.size() - 1)
               : tokens;
}

std::string addressText(const StatementPlace& place, Tokens cell) {
    cell = withoutParentheses(cell);
    return textAt(cell, 0) == "*" ? place.tree->textOf(cell.subspan(1)) : "&" + place.tree->textOf(cell);
}

/// The places in `tokens` that spell `cell`, and no more of a name.
std::vector<Tokens> occurrencesOf(Tokens cell, Tokens tokens) {
    std::vector<Tokens> found;
    for (std::size_t i = 0; i + cell.size() <= tokens.size(); ++i)
        if (std::ranges::equal(cell, tokens.subspan(i, cell.size()), {}, &SourceToken::text,
                               &SourceToken::text) &&
            !isAmong(textAt(tokens, i - 1), ". -> &") && !isAmong(textAt(tokens, i + cell.size()), ". -> ["))
            found.push_back(tokens.subspan(i, cell.size()));
    return found;
}

/// What the statement adds to `name`: no tokens for an increment, and nothing if it is no such sum.
std::optional<Tokens> addendOf(const AssigningStatement& assignment, Tokens name) {
    const Tokens value = assignment.value;
    if (!assignment.operation.empty())
        return assignment.operation == "+" &&
                       spellingOf(withoutParentheses(assignment.target)) == spellingOf(name)
                   ? std::optional(value)
                   : std::nullopt;
    return textAt(value, name.size()) == "+" && spellingOf(value.first(name.size())) == spellingOf(name) &&
                   !mentions(value, "? % & | ^ < >")
               ? std::optional(value.subspan(name.size() + 1))
               : std::nullopt;
}

void replaceByExtremum(SourceEdit& edit, const StatementPlace& place, Tokens cell, Tokens value, bool isMax,
                       bool isFloat) {
    const std::string address = addressText(place, cell);
    const std::string operand = place.tree->textOf(value);
    if (!isFloat) {
        edit.replace(place, {(isMax ? "atomicMax(" : "atomicMin(") + address + ", " + operand + ");"});
        return;
    }
    const std::string seen = unusedNameAt(place, "seen");
    const std::string guess = unusedNameAt(place, "guess");
    edit.replace(place,
                 {"int " + seen + " = 0, " + guess + ";", "do {", "    " + guess + " = " + seen + ";",
                  "    " + seen + " = atomicCAS((int*)(" + address + "), " + guess + ", __float_as_int(" +
                      (isMax ? "fmaxf(" : "fminf(") + operand + ", __int_as_float(" + guess + "))));",
                  "} while (" + seen + " != " + guess + ");"});
}

/// For `if (value > cell) cell = value;`.
bool joinTestAndWrite(SourceEdit& edit, const Nesting& write, const AssigningStatement& assignment,
                      bool isFloat) {
    const bool isInBraces = write.back().parent->kind == Statement::Kind::Block;
    if (write.size() < 3 || write.back().parent->children.size() != 1 || !assignment.operation.empty())
        return false;
    const StatementPlace& branch = write[write.size() - (isInBraces ? 3 : 2)];
    if (!branch.is(Statement::Kind::If) || branch.statement->children.size() != 1)
        return false;
    const auto isTest = [&](Tokens greater, Tokens less) {
        const std::string head = spellingOf(branch.statement->head);
        return std::ranges::any_of(std::array{"", "="}, [&](const std::string& equal) {
            return head == spellingOf(greater) + ">" + equal + spellingOf(less) ||
                   head == spellingOf(less) + "<" + equal + spellingOf(greater);
        });
    };
    const bool isMax = isTest(assignment.value, assignment.target);
    if (!isMax && !isTest(assignment.target, assignment.value))
        return false;
    replaceByExtremum(edit, branch, assignment.target, assignment.value, isMax, isFloat);
    return true;
}

/// For a sum whose old value is read by the statement before, or the one before that.
bool joinReadAndSum(SourceEdit& edit, const StatementPlace& write, const AssigningStatement& assignment) {
    const Tokens cell = withoutParentheses(assignment.target);
    const std::ptrdiff_t index =
        write.parent->kind == Statement::Kind::Block ? write.statement - write.parent->children.data() : 0;
    const bool storesVariable = assignment.operation.empty() && assignment.value.size() == 1;
    if (index < (storesVariable ? 2 : 1))
        return false;
    const Statement& read = *(write.statement - (storesVariable ? 2 : 1));
    const std::optional<AssigningStatement> first = assignmentOf(read);
    const std::optional<AssigningStatement> sum =
        storesVariable ? assignmentOf(*(write.statement - 1)) : assignment;
    const std::vector<Tokens> reads = occurrencesOf(cell, read.tokens);
    if (!first || !sum || reads.size() != 1 || reads.front().data() == read.tokens.data())
        return false;
    std::optional<Tokens> addend = storesVariable ? std::nullopt : addendOf(*sum, cell);
    if (!addend && spellingOf(first->value) == spellingOf(cell))
        addend = addendOf(*sum, first->target.last(1));
    if (!addend)
        return false;
    edit.replaceTokens(write, reads.front(),
                       "atomicAdd(" + addressText(write, cell) + ", " +
                           (addend->empty() ? "1" : write.tree->textOf(*addend)) + ")")
        .remove(write);
    return true;
}

void makeIncrementAtomic(SourceEdit& edit, const StatementPlace& place) {
    const Tokens tokens = place.statement->tokens;
    for (std::size_t i = 1; i < tokens.size() && place.is(Statement::Kind::Simple); ++i) {
        if (tokens[i].text != "+" || textAt(tokens, i + 1) != "+")
            continue;
        std::size_t first = isAmong(tokens[i - 1].text, ") ]") ? openingBracket(tokens, i - 1) : i - 1;
        first -= tokens[i - 1].text == "]" ? 1 : 0;
        while (isAmong(textAt(tokens, first - 1), ". ->"))
            first -= 2;
        if (first < i && (tokens[first].isWord() || tokens[first].text == "("))
            edit.replaceTokens(place, tokensBetween(tokens, first, i + 2),
                               "atomicAdd(" + addressText(place, tokensBetween(tokens, first, i)) + ", 1)");
        return;
    }
}

} // namespace

std::optional<AssigningStatement> assignmentOf(const Statement& statement) {
    if (statement.kind != Statement::Kind::Simple || statement.tokens.back().text != ";")
        return std::nullopt;
    const Tokens tokens = statement.tokens.first(statement.tokens.size() - 1);
    for (std::size_t i = 0; i < tokens.size(); ++i) {
        const std::string_view text = tokens[i].text;
        if (isAmong(text, "( [ {")) {
            i = closingBracket(tokens, i);
        } else if (text == "=" && i > 0 && i + 1 < tokens.size()) {
            const bool isCompound = i > 1 && isAmong(tokens[i - 1].text, "+ - * / | & ^");
            return AssigningStatement{tokens.first(isCompound ? i - 1 : i),
                                      isCompound ? tokens[i - 1].text : "", tokens.subspan(i + 1)};
        }
    }
    for (const std::size_t at : {std::size_t{0}, tokens.size() - 2})
        if (tokens.size() > 2 && isAmong(tokens[at].text, "+ -") && tokens[at].text == tokens[at + 1].text)
            return AssigningStatement{at == 0 ? tokens.subspan(2) : tokens.first(at), tokens[at].text, {}};
    return std::nullopt;
}

void makeAtomic(SourceEdit& edit, const Nesting& update, bool isFloat) {
    static const std::map<std::string_view, std::string> kAtomics{
        {"+", "atomicAdd"}, {"-", "atomicAdd"}, {"|", "atomicOr"}, {"&", "atomicAnd"}, {"^", "atomicXor"}};
    std::optional<AssigningStatement> assignment =
        update.empty() ? std::nullopt : assignmentOf(*update.back().statement);
    if (!assignment)
        return;
    const StatementPlace& place = update.back();
    auto& [target, operation, value] = *assignment;
    const std::string cell = spellingOf(target);
    if (operation.empty() && isAmong(textAt(value, 0), "max min fmaxf fminf fmax fmin") &&
        textAt(value, 1) == "(" && closingBracket(value, 1) + 1 == value.size()) {
        if (const std::vector<Tokens> arguments = listInBrackets(value, 1);
            arguments.size() == 2 && (spellingOf(arguments[0]) == cell || spellingOf(arguments[1]) == cell))
            replaceByExtremum(edit, place, target, arguments[spellingOf(arguments[0]) == cell ? 1 : 0],
                              isAmong(value.front().text, "max fmaxf fmax"), isFloat);
        return;
    }
    if (const std::optional<Tokens> addend =
            operation.empty() ? addendOf(*assignment, target) : std::nullopt) {
        operation = "+";
        value = *addend;
    }
    const auto atomic = kAtomics.find(operation);
    if (atomic == kAtomics.end())
        return makeIncrementAtomic(edit, place);
    std::string operand = value.empty() ? "1" : place.tree->textOf(value);
    if (operation == "-")
        operand = value.size() > 1 ? "-(" + operand + ")" : "-" + operand;
    edit.replaceTokens(place, place.statement->tokens,
                       atomic->second + "(" + addressText(place, target) + ", " + operand + ");");
}

std::optional<Fix> proposeOneAtomic(const Nesting& write, bool isFloat) {
    const std::optional<AssigningStatement> assignment =
        write.size() < 2 ? std::nullopt : assignmentOf(*write.back().statement);
    SourceEdit edit;
    std::vector<Fix> fixes;
    if (assignment && joinTestAndWrite(edit, write, *assignment, isFloat))
        edit.addTo(fixes, std::string("Make the test and the write one atomic: ") +
                              (isFloat ? "for a float, a loop of atomicCAS." : "atomicMax or atomicMin."));
    else if (assignment && joinReadAndSum(edit, write.back(), *assignment))
        edit.addTo(fixes, "Make the read and the write one atomicAdd, which returns the old value.");
    return fixes.empty() ? std::nullopt : std::optional(fixes.front());
}

} // namespace blockscope
