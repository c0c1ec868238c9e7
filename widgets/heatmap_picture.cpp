#include "widgets/heatmap_picture.h"

#include "widgets/heatmap_bins.h"
#include "widgets/plot_canvas.h"
#include "widgets/run_views.h"
#include "widgets/run_wording.h"

#include <cmath>

namespace blockscope {
namespace {

constexpr int kCaptionHeight = 20;
constexpr int kColumnTicksHeight = 20;
constexpr int kPanelGap = 26;
constexpr int kThinnestNamedRow = 13;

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

std::vector<RowOwner> findRowOwners(const AnalyzedRun& run, const BufferCopy& copy, const CellGrid& grid) {
    const CellColoring writers(run, copy, HeatmapMode::WrittenBy);
    std::vector<RowOwner> owners;
    bool several = false;
    for (std::size_t first = 0; first < grid.cells; first += grid.columns) {
        const CellState owner = writers.stateOf(first);
        if (owner.kind != CellState::Kind::Block)
            return {};
        for (std::size_t cell = first; cell < std::min(first + grid.columns, grid.cells); ++cell)
            if (writers.stateOf(cell) != owner)
                return {};
        several |= owner != writers.stateOf(0);
        owners.push_back({writers.labelOf(first, false), writers.colorOf(first)});
    }
    return several ? owners : std::vector<RowOwner>();
}

/// True if a program's one launch on show reads what nothing wrote. Its own writes would then hide the cause.
bool readsGarbage(const AnalyzedRun& run, BufferId id) {
    const Buffer& buffer = run.trace.buffer(id);
    return run.whole().trace.program && run.trace.launches.size() == 1 && !buffer.before.empty() &&
           run.uses[indexOf(id)].writes > 0 &&
           std::ranges::any_of(run.analysis.findings, [&](const Finding& finding) {
               return finding.kind == FindingKind::UninitializedRead && finding.buffer == id &&
                      hasCaseIn(finding, run.launchRange());
           });
}

int rowLabelsWidth(const HeatmapPicture& picture) {
    qsizetype longest = 0;
    for (const RowOwner& owner : picture.rowOwners)
        longest = std::max(longest, owner.name.size() + 2);
    if (longest == 0 && picture.grid.rows > 1)
        longest = picture.rowName(picture.grid.rows - 1).size();
    return longest == 0 ? 8 : qRound(static_cast<double>(longest) * kTickAdvance) + 10;
}

/// Side by side, and no larger than keeps a few cells looking like cells.
std::vector<QRect> placePanels(const HeatmapPicture& picture, QSize size, int count) {
    const CellGrid& grid = picture.grid;
    const int top = count > 1 ? kCaptionHeight : 9;
    const int left = std::min(rowLabelsWidth(picture), size.width() / 3);
    const QRect room(left, top, size.width() - left - 4,
                     size.height() - top - (grid.columns > 1 ? kColumnTicksHeight : 6));
    const double widest = (room.width() - (count - 1) * kPanelGap) / static_cast<double>(count);
    const double width = std::min(widest, static_cast<double>(grid.columns) * room.height() * 1.8);
    const double cellWidth = width / static_cast<double>(grid.columns);
    const double height =
        std::min<double>(room.height(), static_cast<double>(grid.rows) * std::max(cellWidth * 1.2, 110.0));
    const QSize panel = QSize(static_cast<int>(width), static_cast<int>(height)).expandedTo({1, 1});
    const QPoint first(room.left() + static_cast<int>((widest - width) * count / 2),
                       room.top() + (room.height() - panel.height()) / 2);
    std::vector<QRect> areas;
    areas.reserve(count);
    for (int i = 0; i < count; ++i)
        areas.emplace_back(first + QPoint(i * (panel.width() + kPanelGap), 0), panel);
    return areas;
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

QString HeatmapPicture::rowName(std::size_t row) const {
    const Buffer& buffer = run->trace.buffer(copy.buffer);
    return grid.isFolded ? cellName(buffer, row * grid.columns) : QObject::tr("row %1").arg(row);
}

QRectF HeatmapPicture::boxOf(const HeatmapPanel& panel, std::size_t cell) const {
    const QSizeF size(panel.area.width() / static_cast<double>(grid.columns),
                      panel.area.height() / static_cast<double>(grid.rows));
    const std::size_t row = cell / grid.columns;
    return {panel.area.topLeft() + QPointF(static_cast<double>(cell % grid.columns) * size.width(),
                                           static_cast<double>(row) * size.height()),
            size};
}

std::optional<std::size_t> HeatmapPicture::cellAt(const QPoint& position) const {
    for (const HeatmapPanel& panel : panels) {
        if (!panel.area.contains(position))
            continue;
        const QPoint inside = position - panel.area.topLeft();
        const int column = (2 * inside.x() + 1) * panel.colors.width() / (2 * panel.area.width());
        const int row = (2 * inside.y() + 1) * panel.colors.height() / (2 * panel.area.height());
        if (const std::size_t cell = panel.shownCells[row * panel.colors.width() + column]; cell != kNoCell)
            return cell;
    }
    return std::nullopt;
}

HeatmapPicture reduceHeatmap(const RunPointer& run, const BufferCopy& copy, HeatmapMode mode, QSize size,
                             const std::stop_token& stop, std::size_t rowWidth) {
    const Buffer& buffer = run->trace.buffer(copy.buffer);
    HeatmapPicture picture{run, copy, mode, CellGrid::of(buffer, rowWidth)};
    const CellGrid& grid = picture.grid;
    const int rowsHeight = size.height() - kCaptionHeight - kColumnTicksHeight;
    if (static_cast<std::int64_t>(grid.rows) * kThinnestNamedRow <= rowsHeight)
        picture.rowOwners = findRowOwners(*run, copy, grid);

    CellColoring coloring(*run, copy, mode);
    std::vector<bool> filled;
    if (mode == HeatmapMode::Value && readsGarbage(*run, copy.buffer))
        filled = run->filledAtStart(copy.buffer, stop);
    const bool besideStart = std::ranges::count(filled, false) > 0;
    const bool besideExpected = mode == HeatmapMode::Value && buffer.isChecked();
    const std::vector<QRect> areas = placePanels(picture, size, besideStart || besideExpected ? 2 : 1);
    const auto addPanel = [&](const CellColoring& colors, const QString& caption) {
        picture.panels.push_back(binCells(colors, grid, areas[picture.panels.size()], stop));
        picture.panels.back().caption = caption;
    };
    if (besideStart) {
        addPanel(coloring.shareScaleWithStart(std::move(filled)), QObject::tr("Before the launch"));
        addPanel(coloring, QObject::tr("After"));
    } else if (besideExpected) {
        addPanel(coloring, QObject::tr("Got"));
        addPanel(coloring.ofExpected(), QObject::tr("Expected"));
        int& pixels = picture.panels[0].labelPixels;
        pixels = picture.panels[1].labelPixels = std::min(pixels, picture.panels[1].labelPixels);
    } else {
        addPanel(coloring, {});
    }

    picture.legend = coloring.legend();
    if (besideStart && std::ranges::count(run->uses[indexOf(copy.buffer)].filled, false) == 0)
        picture.legend.push_back(Chip::key(Mark::Filled, theme().emptyCell, QObject::tr("never written")));
    if (mode == HeatmapMode::Value && run->cutFrom && buffer.space == MemorySpace::Global &&
        buffer.after.empty())
        picture.legend.push_back(Chip::note(QObject::tr("Not kept after this launch")));
    if (!picture.rowOwners.empty() && mode != HeatmapMode::WrittenBy)
        picture.legend.push_back(Chip::note(QObject::tr("Row names: last writer")));
    if (!picture.panels[0].ringed.empty())
        picture.legend.push_back(Chip::key(Mark::Ring, theme().bad, QObject::tr("too small to see")));
    else if (picture.panels[0].overstates)
        picture.legend.push_back(Chip::note(QObject::tr("A pixel shows its worst cell")));
    return picture;
}

} // namespace blockscope
