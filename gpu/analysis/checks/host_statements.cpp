#include "gpu/analysis/checks/host_statements.h"

#include "gpu/analysis/wording/source_edit.h"
#include "gpu/source/declarations.h"

#include <algorithm>

namespace blockscope {
namespace {

/// True if a macro of that file has one of `words` in its body, and its name is among `users`.
bool usesMacroWith(const SourceFile& file, Tokens users, std::string_view words) {
    const std::vector<SourceToken> tokens = scanSource(file.text);
    std::string_view macro;
    for (std::size_t i = 0; i < tokens.size(); ++i) {
        macro = tokens[i].directiveLine == 0 ? ""
                : tokens[i].text == "define" ? textAt(tokens, i + 1)
                                             : macro;
        const bool isNoLoop = tokens[i].text == "while" && isAmong(textAt(tokens, i + 2), "0 false");
        if (!macro.empty() && isAmong(tokens[i].text, words) && !isNoLoop && mentions(users, macro))
            return true;
    }
    return false;
}

/// The compiler gives all of `if (x) y;` one line, so a statement that has only that line stands for all.
Tokens ownTokensOf(const Statement& statement) {
    return statement.head.empty() || statement.firstLine() == statement.lastLine() ? statement.tokens
                                                                                   : statement.head;
}

/// True for a `for` whose counter is in a subscript of `access`.
bool walksThrough(const Statement& loop, Tokens access) {
    const auto assignment = std::ranges::find(loop.head, "=", &SourceToken::text);
    if (loop.tokens.front().text != "for" || assignment == loop.head.begin() || assignment == loop.head.end())
        return false;
    for (std::size_t i = 0; i < access.size(); ++i)
        if (access[i].text == "[" &&
            mentions(tokensBetween(access, i, closingBracket(access, i)), std::prev(assignment)->text))
            return true;
    return false;
}

bool mayWait(const Statement& loop, Tokens access) {
    return loop.kind == Statement::Kind::Loop &&
           (loop.tokens.front().text != "for" || mentions(access, "while") ||
            (!walksThrough(loop, access) &&
             (mentions(loop.tokens, "break return goto") || mentions(loop.head, "! & * [ (") ||
              !mentions(loop.head, "+ - :"))));
}

/// As in `seen = *flag; while (seen == 0) ...`.
bool startsLoop(const StatementPlace& place) {
    const Tokens tokens = place.statement->tokens;
    const auto assignment = std::ranges::find(tokens, "=", &SourceToken::text);
    if (place.parent == nullptr || assignment == tokens.begin() || assignment == tokens.end())
        return false;
    return std::any_of(place.statement + 1, &place.parent->children.back() + 1, [&](const Statement& next) {
        return next.tokens.front().text == "while" && mentions(next.head, std::prev(assignment)->text);
    });
}

bool isAtomicWord(const SourceToken& token) {
    return token.text.find("atomic") != std::string_view::npos || token.text.starts_with("__sync_") ||
           token.text.starts_with("fetch_") || isAmong(token.text, "load store exchange wait");
}

void addDeclarations(const Statement& parent, std::string_view name, std::vector<Declaration>& found) {
    for (const Statement& statement : parent.children) {
        addDeclarations(statement, name, found);
        std::ranges::copy_if(
            readDeclarations(statement.tokens), std::back_inserter(found),
            [&](const Declaration& each) { return each.name != nullptr && each.name->text == name; });
    }
}

bool areNumberWords(Tokens type) {
    return std::ranges::all_of(type,
                               [](const SourceToken& word) { return isAmong(word.text, kNumberTypeWords); });
}

/// True if the name at `index` gets a new block with no contents.
bool isAllocatedAt(Tokens tokens, std::size_t index) {
    if (textAt(tokens, index + 1) != "=" || isAmong(textAt(tokens, index - 1), "= ("))
        return false;
    std::size_t next = index + 2;
    if (textAt(tokens, next) == "(")
        next = closingBracket(tokens, next) + 1;
    else if (textAt(tokens, next).ends_with("_cast"))
        next = afterTemplateArguments(tokens, next + 1) + 1;
    if (textAt(tokens, next) != "new")
        return textAt(tokens, next + (textAt(tokens, next) == "std" ? 2 : 0)) == "malloc";
    while (isAmong(textAt(tokens, ++next), kNumberTypeWords)) {
    }
    return textAt(tokens, next) == "[" && isAmong(textAt(tokens, closingBracket(tokens, next) + 1), "; ,");
}

bool isOnlyTestedAt(Tokens tokens, std::size_t index) {
    const std::string after = spellingOf(tokensBetween(tokens, index + 1, index + 3));
    return ((after == "==" || after == "!=") && isAmong(textAt(tokens, index + 3), "NULL nullptr 0")) ||
           (textAt(tokens, index - 1) == "!" && isAmong(textAt(tokens, index + 1), ") |")) ||
           textAt(tokens, index - 2) == "sizeof";
}

} // namespace

HostAccessRole roleOfHostAccess(const Trace& trace, std::span<const SourcePosition> stack, bool writes,
                                const SourcePosition& launchedAt) {
    SourceStatements sources(trace);
    const Nesting launch = sources.nestingOf(launchedAt);
    const Nesting own = stack.empty() ? Nesting() : sources.nestingOf(stack.front());
    if (own.empty())
        return HostAccessRole::Flag;
    const Tokens access = ownTokensOf(*own.back().statement);
    if (std::ranges::any_of(access, isAtomicWord) || usesMacroWith(*own.back().file, access, "while for"))
        return HostAccessRole::Flag;
    if (writes)
        return std::ranges::any_of(
                   own, [&](const StatementPlace& each) { return walksThrough(*each.statement, access); })
                   ? HostAccessRole::Plain
                   : HostAccessRole::Flag;
    for (const SourcePosition& frame : stack) {
        const Nesting nesting = sources.nestingOf(frame);
        const auto inner = std::span(nesting).subspan(commonDepth(nesting, launch));
        if (std::ranges::any_of(inner, [&](const StatementPlace& each) {
                return mayWait(*each.statement, access) || startsLoop(each);
            }))
            return HostAccessRole::Flag;
        if (inner.size() < nesting.size())
            break;
    }
    return own.back().is(Statement::Kind::If) ? HostAccessRole::Test : HostAccessRole::Plain;
}

bool copiesUnsetHostMemory(const Trace& trace, const SourcePosition& call) {
    SourceStatements sources(trace);
    const Nesting nesting = sources.nestingOf(call);
    if (nesting.empty())
        return false;
    const auto isCopy = [](const SourceToken& token) {
        return isAmong(token.text, "cudaMemcpy cudaMemcpyAsync");
    };
    const Tokens body = nesting.back().function->tokens;
    const Tokens onLine(std::ranges::lower_bound(body, call.line, {}, &SourceToken::line),
                        std::ranges::upper_bound(body, call.line, {}, &SourceToken::line));
    if (std::ranges::count_if(onLine, isCopy) != 1)
        return false;
    const std::vector<Tokens> arguments =
        listInBrackets(body, &*std::ranges::find_if(onLine, isCopy) - body.data() + 1);
    const bool takesAddress = arguments.size() > 1 && textAt(arguments[1], 0) == "&";
    if (arguments.size() < 2 || arguments[1].size() != (takesAddress ? 2 : 1))
        return false;
    const SourceToken& source = arguments[1].back();
    std::vector<Declaration> declared;
    addDeclarations(*nesting.back().function, source.text, declared);
    if (declared.size() != 1 || declared[0].isReference || mentions(declared[0].type, "static extern") ||
        mentions(body, "goto") || usesMacroWith(*nesting.back().file, body, source.text))
        return false;
    const Declaration& variable = declared[0];
    // A later round of a loop comes before the copy too.
    const auto loop = std::ranges::find_if(
        nesting, [](const StatementPlace& each) { return each.is(Statement::Kind::Loop); });
    const SourceToken* const last = loop == nesting.end() ? &source : &loop->statement->tokens.back();
    bool isAllocated = false;
    for (std::size_t i = 0; &body[i] < last; ++i) {
        if (body[i].text != source.text || &body[i] == &source || isOnlyTestedAt(body, i))
            continue;
        if (isAllocatedAt(body, i))
            isAllocated = true;
        else if (&body[i] != variable.name)
            return false;
    }
    if (variable.stars > 0)
        return isAllocated && !takesAddress;
    const Tokens lastOfDeclarator =
        variable.dimensions.empty() ? Tokens(variable.name, 1) : variable.dimensions.back();
    return areNumberWords(variable.type) && !lastOfDeclarator.empty() &&
           isAmong(
               textAt(body, &lastOfDeclarator.back() - body.data() + (variable.dimensions.empty() ? 1 : 2)),
               "; ,");
}

} // namespace blockscope
