#pragma once

#include "widgets/analyzed_run.h"
#include "widgets/chip_flow.h"

#include <QImage>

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
};

struct HeatmapLabel {
    QRectF box;
    QString text;
    QColor fill;
};

/// One grid of colors. All boxes are in the widget's pixels.
struct HeatmapPanel {
    QString caption;
    QRect area;
    /// A pixel per bin.
    QImage colors;
    /// Per bin, the cell that it shows: the worst of those in it.
    std::vector<std::size_t> shownCells;
    std::vector<QRectF> hatched;
    std::vector<QRectF> dotted;
    /// Wrong or racy cells that are too few and too small to be seen without a ring.
    std::vector<QPointF> ringed;
    std::vector<HeatmapLabel> labels;
    int labelPixels = 0;
    /// Some bin holds both an alarming cell and one that is not.
    bool overstates = false;
};

/// A row all of whose cells were last written by one block.
struct RowOwner {
    QString name;
    QColor color;
};

/// A buffer reduced to what a given number of pixels can show.
struct HeatmapPicture {
    RunPointer run;
    BufferCopy copy;
    HeatmapMode mode = HeatmapMode::Value;
    CellGrid grid;
    std::vector<HeatmapPanel> panels;
    /// One per row, or none if some row has no single owner or the rows are too thin to name.
    std::vector<RowOwner> rowOwners;
    std::vector<Chip> legend;

    /// "row 3" where the buffer has rows of its own, else the name of the row's first cell.
    [[nodiscard]] QString rowName(std::size_t row) const;
    [[nodiscard]] QRectF boxOf(const HeatmapPanel& panel, std::size_t cell) const;
    /// The cell that is drawn at `position`.
    [[nodiscard]] std::optional<std::size_t> cellAt(const QPoint& position) const;
};

/// `rowWidth` is as for `CellGrid::of`. Throws `Cancelled`.
[[nodiscard]] HeatmapPicture reduceHeatmap(const RunPointer& run, const BufferCopy& copy, HeatmapMode mode,
                                           QSize size, const std::stop_token& stop = {},
                                           std::size_t rowWidth = 0);

} // namespace blockscope
