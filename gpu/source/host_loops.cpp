#include "gpu/source/host_loops.h"

#include "gpu/source/source_constants.h"

#include <algorithm>

namespace blockscope {
namespace {

/// True if no loop lies on the way from main.
bool isCalledOnce(const SourceOutline& outline, const FunctionOutline& function,
                  std::span<const SourcePosition> callers) {
    const FunctionOutline* outermost = &function;
    for (const SourcePosition& caller : callers) {
        const std::vector<const FunctionOutline*> functions = outline.functionsAt(caller);
        const Tokens statements = outline.statementsAt(caller);
        if (functions.empty() || statements.empty() || mentions(statements, "for while") ||
            !loopsAround(*functions.front(), statements.data()).empty())
            return false;
        outermost = functions.front();
    }
    return outermost->name == "main";
}

} // namespace

std::vector<Tokens> loopsAround(const FunctionOutline& function, const SourceToken* place) {
    const Tokens body = function.tokens;
    std::vector<Tokens> loops;
    for (std::size_t i = 0; i < body.size() && &body[i] < place; ++i) {
        if (!isAmong(body[i].text, "for while do"))
            continue;
        std::size_t end = i;
        for (; end < body.size() && !isAmong(body[end].text, "; {"); ++end)
            end = body[end].text == "(" ? closingBracket(body, end) : end;
        end = textAt(body, end) == "{" ? closingBracket(body, end) : end;
        if (const Tokens loop = tokensBetween(body, i, end + 1); isWithin(place, loop))
            loops.push_back(loop);
    }
    return loops;
}

std::string_view roundCounterAt(const SourceOutline& outline, const FunctionOutline& function,
                                const SourceToken* place, std::span<const SourcePosition> callers,
                                std::size_t rounds) {
    const std::vector<Tokens> loops = loopsAround(function, place);
    if (loops.size() != 1)
        return {};
    const Tokens head = tokensBetween(loops[0], 2, closingBracket(loops[0], 1));
    const auto start =
        static_cast<std::size_t>(std::ranges::find(head, "=", &SourceToken::text) - head.begin());
    const std::string counter(textAt(head, start - 1));
    const std::string step = spellingOf(tokensBetween(head, head.size() - 4, head.size()));
    if (spellingOf(tokensBetween(head, start, start + 5)) != "=0;" + counter + "<" ||
        (step != ";++" + counter && step != ";" + counter + "++"))
        return {};
    const auto limit = constantValue(outline, tokensBetween(head, start + 5, head.size() - 4), place);
    const bool skipsNoRound = !mentions(Tokens(loops[0].data(), place), "if continue switch ?");
    const bool isCounted = limit == static_cast<std::int64_t>(rounds) ||
                           (skipsNoRound && isCalledOnce(outline, function, callers));
    return isCounted ? head[start - 1].text : std::string_view();
}

} // namespace blockscope
