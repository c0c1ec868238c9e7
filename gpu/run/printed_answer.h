#pragma once

#include "gpu/run/printed_line.h"
#include "gpu/trace/trace.h"

namespace blockscope {

/// What the lines that a program printed from some cells say, beside those of its reference.
struct PrintedAnswer {
    enum class Kind : std::uint8_t {
        None,      ///< Nothing that it prints, nor its exit status, depends on the cells.
        Unknown,   ///< Something does, but the reference prints nothing like it.
        OnlyTotal, ///< It agrees, but would do so too if the cells were the answer and wrong.
        Same,
        Different,
    };

    Kind kind = Kind::None;
    /// If it is `Different`: the first such line, and the reference's.
    std::string line;
    std::string referenceLine;
    /// The numbers that depend on the cells and are the reference's, but for zeros and errors.
    std::vector<PrintedNumber> agreeing;
};

struct AnswerVerdict {
    PrintedAnswer::Kind kind = PrintedAnswer::Kind::None;
    /// Empty unless it is `Unknown` or `Different`.
    std::string remark;
};

/// `changed` is a second run of `own`, in which other values were put into the cells. `cells` gives their
/// tolerance. Numbers that are called times or rates are passed over, and so are those that differ in
/// `repeated`, a run with no change.
[[nodiscard]] PrintedAnswer printedAnswerOf(const Trace& own, const Trace& repeated, const Trace& changed,
                                            const Trace& reference, const Buffer& cells);

/// True if both programs print a line with the same words, and other numbers.
[[nodiscard]] bool printOtherNumbers(const Trace& own, const Trace& other, const Buffer& cells);

} // namespace blockscope
