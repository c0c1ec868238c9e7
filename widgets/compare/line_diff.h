#pragma once

#include "widgets/compare/source_excerpt.h"

#include <QStringList>

namespace blockscope {

struct DiffLine : ExcerptLine {
    struct Stretch {
        int start = 0;
        int length = 0;
    };

    /// The words that the line beside it lacks; none if the two are not versions of one line.
    std::vector<Stretch> changes;

    [[nodiscard]] QStringList changedWords() const;
};

enum class Difference : std::uint8_t {
    None,
    /// A blank line, other line breaks, or only another kernel's name.
    Slight,
    Real,
};

struct DiffRow {
    /// Left and right. One of them is empty where the other was removed or added.
    std::array<std::optional<DiffLine>, 2> sides;
    Difference difference = Difference::None;

    /// True if that side has a line here that really differs, and is not blank.
    [[nodiscard]] bool changes(std::size_t side) const;
};

/// Lines that differ only in the amount of white space count as equal. A change of one of `slightWords` to
/// another is slight. Throws `Cancelled`.
[[nodiscard]] std::vector<DiffRow> diffLines(const Excerpt& left, const Excerpt& right,
                                             const QStringList& slightWords,
                                             const std::stop_token& stop = {});

/// A row in view, or rows that are folded into one.
struct FoldedRow {
    std::size_t row = 0;
    /// 0 for a row in view.
    std::size_t folded = 0;
};

/// Keeps the rows that differ by `least` or more, and `context` rows around each.
[[nodiscard]] std::vector<FoldedRow> foldRows(const std::vector<DiffRow>& rows, Difference least,
                                              std::size_t context);

} // namespace blockscope
