#include "widgets/heatmap/heatmap_picture.h"

#include "gpu/analysis/wording/phrases.h"
#include "widgets/base/ticks.h"
#include "widgets/heatmap/heatmap_layout.h"
#include "widgets/model/run_views.h"
#include "widgets/model/run_wording.h"

#include <algorithm>

namespace blockscope {
namespace {

/// As large as `room` allows, and no larger than keeps a few cells looking like cells. `cells` are in view.
QSizeF paneSizeFor(const CellGrid& grid, QSizeF cells, QSizeF room, CellForm form) {
    if (form == CellForm::Bar)
        return room;
    if (form == CellForm::Number)
        return room.boundedTo({scaled(300.0), scaled(170.0)});
    if (grid.hasSquareCells())
        return cells *
               std::min({room.width() / cells.width(), room.height() / cells.height(), scaled(130.0)});
    const auto columns = static_cast<double>(grid.columns);
    const double width = std::min(room.width(), std::max(columns * room.height() * 1.8, scaled(130.0)));
    const double rowHeight = std::max({width / columns * 1.2, scaled(110.0), room.height() / 5.0});
    return {width, std::min(room.height(), static_cast<double>(grid.rows) * rowHeight)};
}

} // namespace

int HeatmapPicture::fitRowNames(int width, bool hasPeer) {
    constexpr qsizetype kPeerNameLength = 9;
    const auto widthOf = [](qsizetype characters) {
        return qRound(static_cast<double>(characters) * scaled(kTickAdvance)) + scaled(8);
    };
    const auto ownersWidth = [&] {
        qsizetype longest = 0;
        for (const RowOwner& owner : rowOwners)
            longest = std::max(longest, owner.name.size() + 2);
        return widthOf(longest);
    };
    const int cellsWidth = grid.rows > 1 ? std::min(widthOf(rowName(grid.rows - 1).size()), width / 3) : 2;
    if (!rowOwners.empty()) {
        const int shared = std::max(cellsWidth, widthOf(kPeerNameLength));
        if (ownersWidth() > (hasPeer ? shared : width / 4))
            for (RowOwner& owner : rowOwners)
                owner.name = shortBlockName(*run, owner.block);
        return hasPeer ? std::max(shared, ownersWidth()) : ownersWidth();
    }
    return hasPeer && grid.rows > 1 ? std::max(cellsWidth, widthOf(kPeerNameLength)) : cellsWidth;
}

std::vector<QRect> HeatmapPicture::placePanes(const HeatmapFraming& framing, CellForm form, const QRect& all,
                                              int count) {
    const int gap = std::clamp(all.width() / 30, scaled(12), scaled(26));
    const QRect room = all.adjusted(rowNamesWidth, heatmapCaptionHeight(), -scaled(5),
                                    -scaled(grid.columns > 1 ? kColumnTicksHeight : 3));
    paneRoom = QSize((room.width() - (count - 1) * gap) / count, room.height()).expandedTo({1, 1});

    const CellSpan columns = CellSpan::of(framing.columns, grid.columns);
    const CellSpan rows = CellSpan::of(framing.rows, grid.rows);
    const auto spareAfter = [](CellSpan span, std::size_t extent, std::size_t beyond) {
        return static_cast<double>(span.end() < extent    ? 0
                                   : span.count == extent ? beyond
                                                          : std::min(beyond, span.count / 4 + 1));
    };
    const QSizeF shown(static_cast<double>(columns.count), static_cast<double>(rows.count));
    const QSizeF cells = shown + QSizeF(spareAfter(columns, grid.columns, spare.columns),
                                        spareAfter(rows, grid.rows, spare.rows));
    const QSizeF whole = paneSizeFor(grid, cells, paneRoom, form);
    const QSize pane = QSizeF(whole.width() * shown.width() / cells.width(),
                              whole.height() * shown.height() / cells.height())
                           .toSize()
                           .expandedTo({1, 1});
    spareRoom = (whole.toSize() - pane).expandedTo({0, 0});
    const QPoint first(room.left() + (paneRoom.width() - whole.toSize().width()) * count / 2,
                       room.top() + (room.height() - whole.toSize().height()) / 2);
    std::vector<QRect> areas;
    areas.reserve(count);
    for (int i = 0; i < count; ++i)
        areas.emplace_back(first + QPoint(i * (pane.width() + gap), 0), pane);
    if (!grid.hasSquareCells())
        paneRoom = pane;
    return areas;
}

bool HeatmapPicture::isMatrix() const {
    const Buffer& buffer = run->trace.buffer(copy.buffer);
    return hasRowsAndColumns(buffer) && grid.columns == buffer.shape.back();
}

QString HeatmapPicture::rowName(std::size_t row) const {
    const Buffer& buffer = run->trace.buffer(copy.buffer);
    constexpr std::size_t kLongestName = 5;
    const QString name = buffer.name.size() <= kLongestName ? qtText(buffer.name) : QString();
    if (!isMatrix())
        return name + QString("[%1]").arg(row * grid.columns);
    const QString subscripts = cellName(buffer, row * grid.columns).mid(qtText(buffer.name).size());
    return name + subscripts.left(subscripts.lastIndexOf('['));
}

QRectF HeatmapPicture::ownerBox(std::size_t index) const {
    const HeatmapPane& first = panes.front();
    const double height = first.cellSize().height();
    return {static_cast<double>(first.area.left() - rowNamesWidth),
            first.area.top() + static_cast<double>(index) * height, static_cast<double>(rowNamesWidth),
            height};
}

std::optional<std::size_t> HeatmapPicture::cellAt(const QPoint& position) const {
    for (const HeatmapPane& pane : panes)
        if (const std::optional<std::size_t> cell = pane.cellAt(position))
            return cell;
    return std::nullopt;
}

const HeatmapPane* HeatmapPicture::neighborAt(const QPoint& position) const {
    for (const HeatmapPane& pane : neighbors)
        if (pane.area.adjusted(0, -heatmapCaptionHeight(), 0, 0).contains(position))
            return &pane;
    return nullptr;
}

QString HeatmapPicture::description() const {
    if (panes.empty())
        return {};
    QStringList parts;
    for (const HeatmapPane& pane : panes)
        parts << (pane.caption + " " + pane.remark).trimmed();
    QStringList sentences{heatmapModeName(mode) + ": " + parts.join(", ")};
    if (const HeatmapPane& first = panes.front(); first.isZoomed())
        sentences << QObject::tr("Rows %1 to %2, columns %3 to %4")
                         .arg(first.rows.first)
                         .arg(first.rows.end() - 1)
                         .arg(first.columns.first)
                         .arg(first.columns.end() - 1);
    parts.clear();
    for (const HeatmapPane& pane : neighbors)
        parts << pane.caption;
    if (!parts.isEmpty())
        sentences << QObject::tr("Beside it: %1").arg(parts.join(", "));
    for (const Chip& chip : legend)
        sentences << (chip.colorRamp ? QObject::tr("%1 to %2").arg(chip.text, chip.rampEnd) : chip.text);
    return sentences.join(". ") + ".";
}

} // namespace blockscope
