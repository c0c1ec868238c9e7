#pragma once

#include "gpu/analysis/explain/lineage.h"

namespace blockscope {

// Words for sets of cells. The cells of a set are rising, and each is there once.

using CellList = std::vector<std::size_t>;

/// What the data shows of the kind of a mistake.
struct Clues {
    /// The index of the access at the first line is off: in any way, by whole rows, or within its row.
    enum class Index : std::uint8_t { Right, Off, RowOff, ColumnOff };
    /// The same cells went in. The result is off by one amount, by one factor, in its sign, or otherwise; or
    /// it multiplied cells that the reference did not.
    enum class Value : std::uint8_t { Unknown, Offset, Factor, Sign, Other, Product };

    /// The cells that it used or wrote, beside the reference's.
    enum class Cells : std::uint8_t { Unknown, Same, Fewer, More, Others };

    Cells cells = Cells::Unknown;
    Index index = Index::Right;
    /// The buffer whose index that is; may be empty.
    std::string array;
    Value value = Value::Unknown;
    /// Most cells are wrong, and lack some of what the reference used.
    bool lacksTerms = false;
    /// The cells that it lacks come before the others.
    bool lacksFirstCells = false;
    /// Of some buffer it used one cell, and the reference several.
    bool usedOneCell = false;
    /// The first line is host code that makes too small a grid.
    bool blamesGrid = false;
    /// A shared array of which it used a cell that nothing had written.
    std::string unwrittenArray;
};

/// Some sentences, and the lines that they point to, the likeliest place of the mistake first.
struct Diagnosis {
    std::string text;
    std::vector<FindingSite> sites;
    /// Where the text tells of a product: the common factor, this run's other one and the reference's.
    std::optional<std::array<BufferCell, 3>> product;
    Clues clues;

    /// Passes over a line that is unknown, or listed already.
    void pointTo(const SourcePosition& position, std::string role);
    /// A line that is listed already keeps its role.
    void putFirst(const SourcePosition& position, std::string role);
};

/// The length of a row, or of all the buffer if it has but one.
[[nodiscard]] std::size_t columnsOf(const Buffer& buffer);
/// "a[5]" or "P[4][7]"
[[nodiscard]] std::string nameOfCell(const Buffer& buffer, std::size_t cell);
/// "row 8 of a", "rows 16 to 19 of column 3 of b", "x[4] to x[9]", "24 cells of b, from b[4][0] to b[20][7]"
[[nodiscard]] std::string cellsPhrase(const Buffer& buffer, const CellList& cells);
/// Those of several buffers. Only the first few buffers are named.
[[nodiscard]] std::string cellsPhrase(const Trace& trace, const std::map<BufferId, CellList>& cells);
[[nodiscard]] std::map<BufferId, CellList> cellsByBuffer(const CellUses& uses);
/// "a row" or "a column" if the cells are several, and lie in one; else empty.
[[nodiscard]] std::string lineOfCellsPhrase(const Buffer& buffer, const CellList& cells);
/// The cell whose row is the column of `cell`, and the other way round, if there is one.
[[nodiscard]] std::optional<std::size_t> transposedCell(const Buffer& buffer, std::size_t cell);
/// A sentence, after a space, on how `own` comes from `reference`: by a shift, a transposition or another
/// stride. Empty if none of them fits.
[[nodiscard]] std::string relationSentence(const Buffer& buffer, const CellList& own,
                                           const CellList& reference);
/// What that relation says of the index.
[[nodiscard]] Clues::Index indexClueOf(const Buffer& buffer, const CellList& own, const CellList& reference);
[[nodiscard]] std::string bitsText(CellType type, std::uint64_t bits);

} // namespace blockscope
