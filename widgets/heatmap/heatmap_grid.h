#pragma once

#include "gpu/trace/buffer.h"
#include "widgets/model/framing.h"

#include <QPointF>
#include <QSizeF>

namespace blockscope {

/// How a buffer's cells are laid out. The last row may be short.
struct CellGrid {
    std::size_t cells = 0;
    std::size_t columns = 1;
    std::size_t rows = 1;
    /// The rows mean nothing to the program: they only make a long buffer fit.
    bool isFolded = false;

    /// Rows of `rowWidth` cells. If that is 0, keeps the rows of a buffer that has some, and folds one that
    /// has none into a block.
    [[nodiscard]] static CellGrid of(const Buffer& buffer, std::size_t rowWidth = 0);
    /// True for a matrix or an image, whose cells are drawn square. Far longer rows would leave only a line.
    [[nodiscard]] bool hasSquareCells() const {
        return !isFolded && rows > 1 && std::max(rows, columns) <= 4 * std::min(rows, columns);
    }
};

/// The columns, or the rows, that are visible. Cells are shown whole or not at all.
struct CellSpan {
    std::size_t first = 0;
    std::size_t count = 1;

    [[nodiscard]] static CellSpan of(const Zoom& zoom, std::size_t extent);
    [[nodiscard]] std::size_t end() const { return first + count; }
    [[nodiscard]] bool holds(std::size_t index) const { return first <= index && index < end(); }

    bool operator==(const CellSpan&) const = default;
};

/// `factor` times as close, on a panel of `pixels`. What is at `anchor`, in shares of the panel, stays in its
/// place. Thin cells grow across first, so that they reach a shape that holds a number.
[[nodiscard]] HeatmapFraming zoomHeatmap(HeatmapFraming framing, const CellGrid& grid, QSizeF pixels,
                                         double factor, QPointF anchor);
[[nodiscard]] HeatmapFraming centerCell(HeatmapFraming framing, const CellGrid& grid, std::size_t cell);
/// Moved as little as shows `cell`, or to center it if it is far away.
[[nodiscard]] HeatmapFraming revealCell(HeatmapFraming framing, const CellGrid& grid, std::size_t cell);

} // namespace blockscope
