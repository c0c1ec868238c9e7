#include "widgets/heatmap/heatmap_pane.h"

namespace blockscope {

QRectF HeatmapPane::boxOf(std::size_t cell) const {
    const QSizeF size = cellSize();
    const std::size_t row = cell / grid.columns;
    return {area.topLeft() +
                QPointF((static_cast<double>(cell % grid.columns) - static_cast<double>(columns.first)) *
                            size.width(),
                        (static_cast<double>(row) - static_cast<double>(rows.first)) * size.height()),
            size};
}

std::optional<std::size_t> HeatmapPane::cellAt(const QPoint& position) const {
    if (!area.contains(position))
        return std::nullopt;
    const QPoint inside = position - area.topLeft();
    const int column = (2 * inside.x() + 1) * colors.width() / (2 * area.width());
    const int row = (2 * inside.y() + 1) * colors.height() / (2 * area.height());
    const std::size_t cell = shownCells[row * colors.width() + column];
    return cell == kNoCell ? std::nullopt : std::optional(cell);
}

} // namespace blockscope
