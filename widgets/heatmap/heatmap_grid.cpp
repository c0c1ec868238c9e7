#include "widgets/heatmap/heatmap_grid.h"

#include "widgets/base/theme.h"
#include "widgets/base/ticks.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace blockscope {
namespace {

/// A row length near the square root that a reader can count in, and that leaves no short row if possible.
std::size_t foldedColumns(std::size_t cells) {
    constexpr std::size_t kLongestSingleRow = 8;
    if (cells <= kLongestSingleRow)
        return std::max<std::size_t>(cells, 1);
    const double root = std::sqrt(static_cast<double>(cells));
    const std::size_t binary = std::bit_ceil(static_cast<std::size_t>(std::ceil(root)));
    const std::size_t decimal = tickStep(0, root);
    return cells % binary != 0 && cells % decimal == 0 ? decimal : binary;
}

Zoom zoomStartingAt(const Zoom& zoom, std::size_t extent, double first) {
    return zoom.panned((first / static_cast<double>(extent) - zoom.from) / zoom.width());
}

Zoom zoomCenteredOn(const Zoom& zoom, std::size_t extent, std::size_t index) {
    const std::size_t before = CellSpan::of(zoom, extent).count / 2;
    return zoomStartingAt(zoom, extent, static_cast<double>(index) - static_cast<double>(before));
}

Zoom zoomRevealing(const Zoom& zoom, std::size_t extent, std::size_t index) {
    const CellSpan span = CellSpan::of(zoom, extent);
    if (span.holds(index))
        return zoom;
    if (index + 1 == span.first || index == span.end())
        return zoomStartingAt(zoom, extent, static_cast<double>(std::min(index, span.first + 1)));
    return zoomCenteredOn(zoom, extent, index);
}

} // namespace

CellGrid CellGrid::of(const Buffer& buffer, std::size_t rowWidth) {
    const std::size_t cells = buffer.cellCount();
    const bool hasRows = buffer.shape.size() > 1 && cells > 0;
    const std::size_t columns = rowWidth > 0 ? std::min(rowWidth, std::max<std::size_t>(cells, 1))
                                : hasRows    ? buffer.shape.back()
                                             : foldedColumns(cells);
    return {cells, columns, std::max<std::size_t>(1, (cells + columns - 1) / columns),
            rowWidth == 0 && !hasRows};
}

CellSpan CellSpan::of(const Zoom& zoom, std::size_t extent) {
    const auto cellsIn = [extent](double share) {
        return static_cast<std::size_t>(
            std::llround(std::clamp(share, 0.0, 1.0) * static_cast<double>(extent)));
    };
    const std::size_t count = std::max<std::size_t>(1, cellsIn(zoom.width()));
    return {zoom.to >= 1 ? extent - count : std::min(cellsIn(zoom.from), extent - count), count};
}

HeatmapFraming zoomHeatmap(HeatmapFraming framing, const CellGrid& grid, QSizeF pixels, double factor,
                           QPointF anchor) {
    const double aspect = grid.hasSquareCells() ? 1 : 2;
    const double tallest = scaled(grid.hasSquareCells() ? 80.0 : 64.0);
    // Both as the height of a cell of that shape.
    const double wholeWidth = pixels.width() / static_cast<double>(grid.columns) / aspect;
    const double wholeHeight = pixels.height() / static_cast<double>(grid.rows);
    const double now = std::min(wholeWidth / framing.columns.width(), wholeHeight / framing.rows.width());
    const double wanted = std::min(now * factor, std::max(tallest, now));
    const auto zoomed = [wanted](const Zoom& zoom, double whole, double at, std::size_t extent) {
        constexpr double kNearlyWhole = 0.999;
        const double width = whole / wanted;
        return width > kNearlyWhole
                   ? Zoom()
                   : zoom.magnified(zoom.width() / width, at, 1 / static_cast<double>(extent));
    };
    framing.columns = zoomed(framing.columns, wholeWidth, anchor.x(), grid.columns);
    framing.rows = zoomed(framing.rows, wholeHeight, anchor.y(), grid.rows);
    return framing;
}

HeatmapFraming centerCell(HeatmapFraming framing, const CellGrid& grid, std::size_t cell) {
    framing.columns = zoomCenteredOn(framing.columns, grid.columns, cell % grid.columns);
    framing.rows = zoomCenteredOn(framing.rows, grid.rows, cell / grid.columns);
    return framing;
}

HeatmapFraming revealCell(HeatmapFraming framing, const CellGrid& grid, std::size_t cell) {
    framing.columns = zoomRevealing(framing.columns, grid.columns, cell % grid.columns);
    framing.rows = zoomRevealing(framing.rows, grid.rows, cell / grid.columns);
    return framing;
}

} // namespace blockscope
