#include "widgets/heatmap_bins.h"

#include <algorithm>
#include <map>

namespace blockscope {
namespace {

constexpr int kSmallestLabelPixels = 9;
constexpr int kRunLabelPixels = 18;

struct Bin {
    std::size_t cell = kNoCell;
    CellState state;
    /// Its cells differ, so no label is true of all of them.
    bool mixed = false;
};

struct BinGrid {
    QRect area;
    int columns = 0;
    int rows = 0;
    std::vector<Bin> bins;
    bool overstates = false;

    [[nodiscard]] const Bin& at(int column, int row) const { return bins[row * columns + column]; }
    /// `span` counts bins.
    [[nodiscard]] QRectF boxOf(const QRect& span) const {
        const double width = static_cast<double>(area.width()) / columns;
        const double height = static_cast<double>(area.height()) / rows;
        return {area.left() + span.x() * width, area.top() + span.y() * height, span.width() * width,
                span.height() * height};
    }
};

BinGrid fillBins(const CellColoring& coloring, const CellGrid& grid, const QRect& area,
                 const std::stop_token& stop) {
    // A bin of several cells is two pixels wide, so that the worst of them can be seen. With a multiple of 16
    // bins, none straddles the border between two halves or quarters of a row.
    const auto binCount = [](std::size_t cells, int pixels) {
        return cells <= static_cast<std::size_t>(pixels)
                   ? static_cast<int>(cells)
                   : std::max(1, pixels >= 64 ? pixels / 32 * 16 : pixels / 2);
    };
    BinGrid result{area, binCount(grid.columns, area.width()), binCount(grid.rows, area.height())};
    result.bins.resize(static_cast<std::size_t>(result.columns) * result.rows);
    for (std::size_t row = 0, cell = 0; row < grid.rows; ++row) {
        throwIfStopped(stop);
        const std::size_t firstBin = row * result.rows / grid.rows * result.columns;
        for (std::size_t column = 0; column < grid.columns && cell < grid.cells; ++column, ++cell) {
            Bin& bin = result.bins[firstBin + column * result.columns / grid.columns];
            const CellState state = coloring.stateOf(cell);
            bin.mixed |= bin.cell != kNoCell && state != bin.state;
            result.overstates |= bin.cell != kNoCell && state.isAlarming() != bin.state.isAlarming();
            // Keep the worst cell: an average would hide one race among thousands of clean cells.
            if (bin.cell == kNoCell || state.outranks(bin.state)) {
                bin.cell = cell;
                bin.state = state;
            }
        }
    }
    return result;
}

/// Covers the bins that `wanted` accepts with rectangles of bins that are `alike`.
template <typename Wanted, typename Alike>
std::vector<QRect> findSpans(const BinGrid& grid, bool acrossRows, Wanted wanted, Alike alike) {
    std::vector<QRect> spans;
    std::map<std::pair<int, int>, std::size_t> above;
    for (int row = 0; row < grid.rows; ++row) {
        std::map<std::pair<int, int>, std::size_t> here;
        for (int first = 0, end = 1; first < grid.columns; first = end++) {
            const Bin& bin = grid.at(first, row);
            if (!wanted(bin))
                continue;
            while (end < grid.columns && wanted(grid.at(end, row)) && alike(bin, grid.at(end, row)))
                ++end;
            const auto open = above.find({first, end});
            if (open != above.end() && alike(bin, grid.at(first, row - 1))) {
                spans[open->second].setBottom(row);
                here.insert(*open);
                continue;
            }
            if (acrossRows)
                here[{first, end}] = spans.size();
            spans.emplace_back(first, row, end - first, 1);
        }
        above = std::move(here);
    }
    return spans;
}

std::vector<QRectF> boxesOfKind(const BinGrid& grid, CellState::Kind kind) {
    std::vector<QRectF> boxes;
    const auto wanted = [kind](const Bin& bin) { return bin.cell != kNoCell && bin.state.kind == kind; };
    for (const QRect& span : findSpans(grid, true, wanted, [](const Bin&, const Bin&) { return true; }))
        boxes.push_back(grid.boxOf(span));
    return boxes;
}

std::vector<QPointF> findRings(const BinGrid& grid) {
    constexpr std::size_t kMostRings = 24;
    constexpr double kVisibleSide = 5;
    const auto wanted = [](const Bin& bin) { return bin.state.isAlarming(); };
    std::vector<QPointF> rings;
    for (const QRect& span : findSpans(grid, true, wanted, [](const Bin&, const Bin&) { return true; }))
        if (const QRectF box = grid.boxOf(span);
            std::min(box.width(), box.height()) < kVisibleSide && std::max(box.width(), box.height()) < 12)
            rings.push_back(box.center());
    return rings.size() <= kMostRings ? rings : std::vector<QPointF>();
}

int fittingPixels(const QSizeF& box, qsizetype characters) {
    const double byWidth = (box.width() - 4) / (Theme::kCodeAdvance * std::max<double>(1, characters));
    return static_cast<int>(std::min(byWidth, box.height() * 0.78));
}

HeatmapLabel labelFor(const BinGrid& grid, const CellColoring& coloring, const QRect& span, bool brief) {
    const Bin& bin = grid.at(span.x(), span.y());
    return {grid.boxOf(span), coloring.labelOf(bin.cell, brief), coloring.colorOf(bin.cell)};
}

/// Labels every cell, if all of their labels fit.
bool labelCells(HeatmapPanel& panel, const BinGrid& grid, const CellColoring& coloring, bool brief) {
    const QSizeF box = grid.boxOf({0, 0, 1, 1}).size();
    if (fittingPixels(box, 1) < kSmallestLabelPixels)
        return false;
    std::vector<HeatmapLabel> labels;
    qsizetype longest = 1;
    for (int row = 0; row < grid.rows; ++row) {
        for (int column = 0; column < grid.columns && grid.at(column, row).cell != kNoCell; ++column) {
            labels.push_back(labelFor(grid, coloring, {column, row, 1, 1}, brief));
            longest = std::max(longest, labels.back().text.size());
        }
    }
    const int pixels = fittingPixels(box, longest);
    if (pixels < kSmallestLabelPixels)
        return false;
    const int roomy = static_cast<int>(std::min(box.height() * 0.36, pixels * 0.7));
    panel.labelPixels = std::min(pixels, std::clamp(roomy, 12, 64));
    panel.labels = std::move(labels);
    return true;
}

/// Gives each run of equal cells one label, where that fits.
void labelRuns(HeatmapPanel& panel, const BinGrid& grid, const CellColoring& coloring) {
    const bool thinRows = fittingPixels(grid.boxOf({0, 0, grid.columns, 1}).size(), 1) < kSmallestLabelPixels;
    const auto wanted = [](const Bin& bin) { return bin.cell != kNoCell && !bin.mixed; };
    const auto alike = [](const Bin& a, const Bin& b) { return a.state == b.state; };
    std::vector<QRect> spans = findSpans(grid, thinRows, wanted, alike);
    std::erase_if(spans, [&grid](const QRect& span) {
        return span.size() == QSize(1, 1) || fittingPixels(grid.boxOf(span).size(), 1) < kSmallestLabelPixels;
    });
    // All in one form: the brief one only if it labels more.
    for (const bool brief : {false, true}) {
        std::vector<HeatmapLabel> labels;
        int smallest = kRunLabelPixels;
        for (const QRect& span : spans) {
            HeatmapLabel label = labelFor(grid, coloring, span, brief);
            const int pixels = fittingPixels(label.box.size(), label.text.size());
            if (pixels >= kSmallestLabelPixels && !label.text.isEmpty()) {
                smallest = std::min(smallest, pixels);
                labels.push_back(std::move(label));
            }
        }
        if (!brief || labels.size() > panel.labels.size()) {
            panel.labels = std::move(labels);
            panel.labelPixels = smallest;
        }
    }
}

} // namespace

HeatmapPanel binCells(const CellColoring& coloring, const CellGrid& grid, const QRect& area,
                      const std::stop_token& stop) {
    const BinGrid bins = fillBins(coloring, grid, area, stop);
    HeatmapPanel panel{.area = area, .colors = QImage(bins.columns, bins.rows, QImage::Format_RGB32)};
    for (int row = 0; row < bins.rows; ++row) {
        for (int column = 0; column < bins.columns; ++column) {
            const std::size_t cell = bins.at(column, row).cell;
            panel.shownCells.push_back(cell);
            panel.colors.setPixel(column, row,
                                  (cell == kNoCell ? theme().card : coloring.colorOf(cell)).rgb());
        }
    }
    panel.hatched = boxesOfKind(bins, CellState::Kind::Wrong);
    panel.dotted = boxesOfKind(bins, CellState::Kind::Contested);
    panel.ringed = findRings(bins);
    panel.overstates = bins.overstates;
    if (!labelCells(panel, bins, coloring, false) && !labelCells(panel, bins, coloring, true))
        labelRuns(panel, bins, coloring);
    return panel;
}

} // namespace blockscope
