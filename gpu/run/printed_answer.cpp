#include "gpu/run/printed_answer.h"

#include "gpu/support/text_layout.h"

#include <algorithm>
#include <map>

namespace blockscope {
namespace {

constexpr std::string_view kWordsOfFailure = "fail failed failure wrong mismatch incorrect bad differ";

/// A program's output. Lines with the same words correspond in their order.
class PrintedLines {
public:
    explicit PrintedLines(const Trace& trace) {
        for (const std::string* text : {&trace.output, &trace.program.value().errorOutput})
            for (const std::string_view each : textLines(*text))
                if (PrintedLine line = readPrintedLine(each); !line.words.empty())
                    m_byWords[line.words].push_back(line);
    }

    /// Calls `visit` with each line, and how many like it came before.
    void forEach(const std::function<void(const PrintedLine&, std::size_t)>& visit) const {
        for (const auto& [words, lines] : m_byWords)
            for (std::size_t i = 0; i < lines.size(); ++i)
                visit(lines[i], i);
    }

    [[nodiscard]] const PrintedLine* counterpartOf(const PrintedLine& line, std::size_t place) const {
        const auto found = m_byWords.find(line.words);
        return found == m_byWords.end() || place >= found->second.size() ? nullptr : &found->second[place];
    }

private:
    std::map<std::vector<std::string>, std::vector<PrintedLine>> m_byWords;
};

/// The places of those numbers of `line` that are no times, and that `other` lacks.
std::vector<std::size_t> numbersThatDiffer(const PrintedLine& line, const PrintedLine* other,
                                           const Buffer& cells) {
    std::vector<std::size_t> places;
    for (std::size_t i = 0; i < line.numbers.size(); ++i)
        if (other == nullptr ? !line.numbers[i].isTime : !agree(line.numbers[i], other->numbers[i], cells))
            places.push_back(i);
    return places;
}

} // namespace

PrintedAnswer printedAnswerOf(const Trace& own, const Trace& repeated, const Trace& changed,
                              const Trace& reference, const Buffer& cells) {
    using Kind = PrintedAnswer::Kind;
    if (changed.program.value().end != ProgramEnd::Exited)
        return {};
    const PrintedLines repeatedLines(repeated);
    const PrintedLines changedLines(changed);
    const PrintedLines theirLines(reference);
    std::vector<PrintedNumber> theirNumbers;
    theirLines.forEach([&](const PrintedLine& line, std::size_t) {
        std::ranges::remove_copy_if(line.numbers, std::back_inserter(theirNumbers), &PrintedNumber::isTime);
    });
    PrintedAnswer answer{changed.program->hasFailed() ? Kind::Same : Kind::None};
    const auto raise = [&answer](Kind kind) { answer.kind = std::max(answer.kind, kind); };
    bool tellsOfFailure = false;
    const PrintedLines ownLines(own);
    // A program's own check may print only when it fails.
    changedLines.forEach([&](const PrintedLine& line, std::size_t place) {
        if (line.hasWordAmong(kWordsOfFailure) && ownLines.counterpartOf(line, place) == nullptr)
            raise(Kind::Same);
    });
    ownLines.forEach([&](const PrintedLine& line, std::size_t place) {
        const PrintedLine* after = changedLines.counterpartOf(line, place);
        const PrintedLine* theirs = theirLines.counterpartOf(line, place);
        tellsOfFailure |= theirs == nullptr && line.hasWordAmong(kWordsOfFailure);
        std::vector<std::size_t> computed = numbersThatDiffer(line, after, cells);
        for (const std::size_t i : numbersThatDiffer(line, repeatedLines.counterpartOf(line, place), {}))
            std::erase(computed, i);
        if (after == nullptr && (theirs != nullptr || computed.empty()))
            raise(Kind::Same);
        for (const std::size_t i : computed) {
            const auto isLike = [&](const PrintedNumber& other) {
                return agree(line.numbers[i], other, cells);
            };
            if (theirs != nullptr && !isLike(theirs->numbers[i]) && answer.kind != Kind::Different)
                answer = {Kind::Different, std::string(line.text), std::string(theirs->text)};
            const bool isTheirs = theirs != nullptr || std::ranges::any_of(theirNumbers, isLike);
            if (isTheirs && !line.numbers[i].isError && line.numbers[i].value != 0)
                answer.agreeing.push_back(line.numbers[i]);
            raise(isTheirs ? Kind::Same : Kind::Unknown);
        }
    });
    if (tellsOfFailure && answer.kind == Kind::Same)
        answer.kind = Kind::Unknown;
    return answer;
}

bool printOtherNumbers(const Trace& own, const Trace& other, const Buffer& cells) {
    const PrintedLines otherLines(other);
    bool differ = false;
    PrintedLines(own).forEach([&](const PrintedLine& line, std::size_t place) {
        const PrintedLine* theirs = otherLines.counterpartOf(line, place);
        differ |= theirs != nullptr && !numbersThatDiffer(line, theirs, cells).empty();
    });
    return differ;
}

} // namespace blockscope
