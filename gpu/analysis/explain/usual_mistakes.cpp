#include "gpu/analysis/explain/usual_mistakes.h"

#include "gpu/source/assignments.h"
#include "gpu/source/source_outline.h"

#include <algorithm>
#include <regex>

namespace blockscope {
namespace {

/// `std::regex` needs stack for each letter.
constexpr std::size_t kMostTokensMatched = 120;

/// What a mistake does to the cells that go into a result, or are written.
enum class Effect : std::uint8_t { Fewer, More, Any };

struct Pattern {
    Effect effect = Effect::Any;
    /// For text without spaces.
    std::regex text;

    Pattern(Effect itsEffect, const char* expression) : effect(itsEffect), text(expression) {}
};

/// One that leaves out both ends is taken to skip a border.
const std::vector<Pattern>& loopPatterns() {
    static const std::vector<Pattern> kPatterns{
        {Effect::Fewer, R"((^|[^1];)[^;]*<[^;=+]*-1(;|&&|$))"},          // It stops one short.
        {Effect::Fewer, R"((=1|\{1\});(?![^;]*-1;)[^;]*;.*(\+\+|\+=))"}, // It starts one late.
        {Effect::Fewer, R"((=2|\{2\});[^;]*;.*(\*=2|<<=1))"},            // A tree without its first step,
        {Effect::Fewer, R"(;\w+>1;.*(>>=|/=))"},                         // or its last.
        {Effect::Fewer, R"(=-([\w.]+);\w+<\1;)"},                        // A window without its last cell.
        {Effect::More, R"((=0|\{0\});\w+<=[\w.]+;.*(\+\+|\+=))"}         // It runs one too far.
    };
    return kPatterns;
}

/// For a condition under which work is done. A stencil leaves out the border on both sides.
const std::vector<Pattern>& guardPatterns() {
    static const std::vector<Pattern> kPatterns{
        {Effect::Fewer, R"(^(?!.*(>0|>=1|0<[^=])).*<\(?[\w.]+-1\)?(&&|$))"},
        {Effect::Fewer, R"((?:^|&&)\(?([^&<>]+?)\)?>0\)?&&\(*\1\)?<[\w.]+\)?(&&|$))"},
        {Effect::More, R"(<=[a-zA-Z][\w.]*\)?(&&|$))"}};
    return kPatterns;
}

/// For one under which a thread leaves.
const std::vector<Pattern>& exitPatterns() {
    static const std::vector<Pattern> kPatterns{
        {Effect::Fewer, R"(^(?!.*(<1|<=0|==0)).*>=\(?[\w.]+-1\)?(\|\||$))"},
        {Effect::More, R"(\w>[a-zA-Z][\w.]*\)?(\|\||$))"}};
    return kPatterns;
}

const std::vector<Pattern>& coordinatePatterns() {
    static const std::vector<Pattern> kPatterns{
        {Effect::Any, R"(^(blockIdx\.\w\+threadIdx\.\w|threadIdx\.\w\+blockIdx\.\w)$)"},
        {Effect::Any, R"(blockIdx.*-threadIdx\.\w$)"},
        {Effect::Any, R"(blockIdx\.(\w)\*blockDim\.(?!\1)|blockDim\.(\w)\*blockIdx\.(?!\2))"},
        {Effect::Any, R"(blockIdx\.\w\*gridDim\.\w\+threadIdx|threadIdx\.\w\*blockDim\.\w\+blockIdx)"}};
    return kPatterns;
}

std::size_t countOf(Tokens tokens, Tokens part) {
    std::size_t count = 0;
    for (std::size_t i = 0; i + part.size() <= tokens.size(); ++i)
        count += std::ranges::equal(tokens.subspan(i, part.size()), part, {}, &SourceToken::text,
                                    &SourceToken::text);
    return count;
}

class MistakeFinder {
public:
    MistakeFinder(const Statement& body, const Clues& clues)
        : m_body(body), m_all(assignmentsIn(body)), m_clues(clues) {}

    std::vector<FindingSite> find() {
        visit(m_body);
        for (const Assignment& step : m_all) {
            if (allows(Effect::Fewer) && (dropsItsSum(step) || addsToItself(step)))
                add(step.line(), "assignment");
            if (m_clues.cells <= Clues::Cells::Same && startsSumAboveZero(step))
                add(step.line(), "value");
            if (step.sign == "+" && step.loop != nullptr &&
                stepsByPartOfGrid(step.target.front(), step.value))
                add(step.line(), "step");
            if (step.sign.empty() && !step.isOfCell() &&
                (fits(coordinatePatterns(), spelled(step.value)) || lacksThread(step)))
                add(step.line(), "index");
        }
        return std::move(m_found);
    }

private:
    void add(std::uint32_t line, const char* role) { m_found.push_back({"", line, role}); }

    /// Where the same cells went in, a loop may still have gone round another number of times.
    [[nodiscard]] bool allows(Effect effect) const {
        using Cells = Clues::Cells;
        const bool isOfAllCells =
            m_clues.value != Clues::Value::Unknown && m_clues.value != Clues::Value::Other;
        return effect == Effect::Any || (m_clues.cells <= Cells::Same && !isOfAllCells) ||
               m_clues.cells == (effect == Effect::Fewer ? Cells::Fewer : Cells::More);
    }

    [[nodiscard]] bool fits(const std::vector<Pattern>& patterns, const std::string& text) const {
        return std::ranges::any_of(patterns, [&](const Pattern& pattern) {
            return allows(pattern.effect) && std::regex_search(text, pattern.text);
        });
    }

    [[nodiscard]] const Assignment* declarationOf(const SourceToken& use) const {
        const Assignment* last = nullptr;
        for (const Assignment& each : m_all)
            if (each.name == use.text && each.isDeclaration && &each.value.back() < &use)
                last = &each;
        return last;
    }

    /// With `threadIdx.x` for a variable that only holds that, and so on.
    [[nodiscard]] std::string spelled(Tokens tokens) const {
        std::string text;
        for (const SourceToken& token : tokens.size() > kMostTokensMatched ? Tokens() : tokens) {
            const Assignment* alias =
                token.isWord() && (&token)[-1].text != "." ? declarationOf(token) : nullptr;
            const bool isBuiltIn = alias != nullptr && alias->value.size() == 3 &&
                                   isAmong(alias->value[0].text, "threadIdx blockIdx blockDim gridDim");
            text += isBuiltIn ? spellingOf(alias->value) : token.text;
        }
        return text;
    }

    [[nodiscard]] bool holds(Tokens tokens, std::string_view word) const {
        return spelled(tokens).find(word) != std::string::npos;
    }

    void visit(const Statement& statement, const Statement* loop = nullptr) {
        const std::string head = spelled(statement.head);
        if (statement.kind == Statement::Kind::If) {
            const bool leaves = !statement.children.empty() && statement.children[0].tokens.size() <= 4 &&
                                mentions(statement.children[0].tokens, "return");
            // In a scan, the thread whose number is the distance has a partner too.
            const bool lacksFirstPartner =
                allows(Effect::Fewer) && loop != nullptr && head.starts_with("threadIdx.x>") &&
                head.size() == 12 + statement.head.back().text.size() && statement.head.back().isWord() &&
                mentions(loop->head, statement.head.back().text);
            if (lacksFirstPartner || fits(leaves ? exitPatterns() : guardPatterns(), head))
                add(statement.firstLine(), "condition");
        } else if (statement.kind == Statement::Kind::Loop) {
            loop = &statement;
            const Tokens tokens = statement.head;
            const auto sign = std::ranges::find(tokens, "=", &SourceToken::text);
            const auto step =
                std::ranges::find(tokens.rbegin(), tokens.rend(), "=", &SourceToken::text).base();
            if (fits(loopPatterns(), head) || (step > sign + 1 && step[-2].text == "+" &&
                                               stepsByPartOfGrid(sign[1], Tokens(step, tokens.end()))))
                add(statement.firstLine(), "loop");
        }
        for (const Statement& child : statement.children)
            visit(child, loop);
    }

    /// A loop from a thread's place in the grid steps by all the grid's threads.
    bool stepsByPartOfGrid(const SourceToken& start, Tokens step) {
        const Assignment* first = declarationOf(start);
        if (first == nullptr || !holds(first->value, "blockIdx") || !holds(first->value, "threadIdx"))
            return false;
        const Assignment* named = step.size() == 1 ? declarationOf(step.front()) : nullptr;
        static const std::regex kOneSize(R"((gridDim|blockDim)\.\w)");
        if (!std::regex_match(spelled(named != nullptr ? named->value : step), kOneSize))
            return false;
        if (named != nullptr)
            add(named->line(), "step");
        return named == nullptr;
    }

    /// An index of a block's first cell, which nothing adds a thread's number to.
    [[nodiscard]] bool lacksThread(const Assignment& step) const {
        if (!holds(step.value, "blockIdx") || !holds(step.value, "blockDim") ||
            holds(step.value, "threadIdx") || mentions(step.value, "[ +") ||
            step.target.data()[-1].text == "*")
            return false;
        return std::ranges::none_of(m_body.tokens, [&](const SourceToken& use) {
            if (use.text != step.name || &use == step.target.data())
                return false;
            const SourceToken* other = (&use)[1].text == "+"    ? &use + 2
                                       : (&use)[-1].text == "+" ? &use - 2
                                                                : nullptr;
            return other != nullptr && other->text != "blockDim";
        });
    }

    /// `=` in a loop, where nothing reads the value before the next round replaces it.
    [[nodiscard]] bool dropsItsSum(const Assignment& step) const {
        if (step.isDeclaration || !step.sign.empty())
            return false;
        const auto isShuffle = [](const SourceToken& token) {
            return token.text.find("shfl_down") != std::string_view::npos ||
                   token.text.find("shfl_xor") != std::string_view::npos;
        };
        if (std::ranges::any_of(step.value, isShuffle))
            return (step.loop != nullptr ||
                    std::ranges::any_of(m_all,
                                        [&](const Assignment& each) {
                                            return each.name == step.name && each.sign == "+" &&
                                                   std::ranges::any_of(each.value, isShuffle);
                                        })) &&
                   countOf(step.value, step.target) == 1 &&
                   std::ranges::count(step.value, "(", &SourceToken::text) == 1;
        if (step.isOfCell() && step.value[0].text == step.name &&
            closingBracket(step.value, 1) + 1 == step.value.size())
            return m_clues.lacksTerms;
        if (step.loop == nullptr || countOf(step.loop->tokens, step.target) > 1 ||
            (step.value.size() == 1 && !step.isOfCell() && step.value[0].text != "1"))
            return false;
        const auto changes = [&](const SourceToken& word) {
            return word.isWord() && !isAmong(word.text, "x y z threadIdx blockDim") &&
                   (countOf(step.loop->head, Tokens(&word, 1)) > 0 ||
                    std::ranges::any_of(m_all, [&](const Assignment& each) {
                        return each.name == word.text && isWithin(each.target.data(), step.loop->tokens);
                    }));
        };
        const Tokens after(&step.value.back() + 1, &step.loop->tokens.back() + 1);
        return std::ranges::none_of(step.target.subspan(1), changes) && !mentions(after, step.name) &&
               !mentions(after, "break") &&
               (step.value.size() > 1 || !step.isOfCell() || step.value[0].isWord());
    }

    /// `a[i] += a[i]`, or `a[i] + a[i]`.
    [[nodiscard]] static bool addsToItself(const Assignment& step) {
        static const std::regex kTwice(R"((?:^|[=(])(\w+\[[^\]]+\])\+=?\1$)");
        const Tokens all(step.target.data(), &step.value.back() + 1);
        return all.size() <= kMostTokensMatched && std::regex_search(spellingOf(all), kTwice);
    }

    [[nodiscard]] bool startsSumAboveZero(const Assignment& step) const {
        if (!step.isDeclaration || step.value.size() != 1 ||
            step.value[0].kind != SourceToken::Kind::Number ||
            std::strtod(std::string(step.value[0].text).c_str(), nullptr) == 0)
            return false;
        return std::ranges::any_of(m_all, [&](const Assignment& each) {
            return each.name == step.name && each.sign == "+" && each.loop != nullptr &&
                   each.value.size() > 1;
        });
    }

    const Statement& m_body;
    std::vector<Assignment> m_all;
    const Clues& m_clues;
    std::vector<FindingSite> m_found;
};

} // namespace

std::vector<FindingSite> linesLikeMistakes(const Statement& body, const Clues& clues) {
    return MistakeFinder(body, clues).find();
}

} // namespace blockscope
