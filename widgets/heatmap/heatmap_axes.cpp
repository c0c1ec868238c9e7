#include "widgets/base/ticks.h"
#include "widgets/heatmap/heatmap_layout.h"
#include "widgets/heatmap/heatmap_painter.h"

#include <QPainter>

#include <algorithm>

namespace blockscope {
namespace {

void paintColumnTicks(QPainter& painter, const HeatmapPicture& picture, const HeatmapPane& pane) {
    const int bottom = pane.area.bottom() + picture.spareRoom.height();
    const CellGrid& grid = pane.grid;
    const QString form = grid.rows > 1 && !picture.isMatrix() ? "+%1" : "[%1]";
    const double labelWidth =
        static_cast<double>(form.arg(pane.columns.end()).size() + 2) * scaled(kTickAdvance);
    const double cellWidth = pane.cellSize().width();
    const std::uint64_t step = tickStep(grid.columns, labelWidth * (cellWidth < 4 ? 1.2 : 1) / cellWidth);
    for (std::size_t column = (pane.columns.first + step - 1) / step * step; column < pane.columns.end();
         column += step) {
        const double x = pane.boxOf(column).center().x();
        const QString text = form.arg(column);
        const double half = static_cast<double>(text.size()) * scaled(kTickAdvance) / 2;
        if (x + half > pane.area.right() + scaled(5))
            break;
        painter.fillRect(QRectF(static_cast<int>(x), bottom + 1, 1, 3), theme().faint);
        painter.drawText(QPointF(std::max(x - half, pane.area.left() - scaled(5.0)), bottom + scaled(16)),
                         text);
    }
}

void paintRowTicks(QPainter& painter, const HeatmapPicture& picture) {
    const HeatmapPane& pane = picture.panes.front();
    const CellGrid& grid = pane.grid;
    const std::uint64_t step =
        tickStep(grid.columns % 32 == 0 ? grid.columns : grid.rows, scaled(20.0) / pane.cellSize().height());
    for (std::size_t row = (pane.rows.first + step - 1) / step * step; row < pane.rows.end(); row += step) {
        const double y = pane.boxOf(row * grid.columns).center().y();
        painter.fillRect(QRectF(pane.area.left() - 3, static_cast<int>(y), 3, 1), theme().faint);
        const double width = picture.rowNamesWidth;
        painter.drawText(QRectF(pane.area.left() - width, y - scaled(10), width - scaled(6), scaled(20)),
                         Qt::AlignRight | Qt::AlignVCenter | Qt::TextDontClip, picture.rowName(row));
    }
}

void paintRowOwners(QPainter& painter, const HeatmapPicture& picture, std::optional<LaunchBlock> focused) {
    const QRectF first = picture.ownerBox(0);
    painter.setFont(Theme::font(12));
    painter.setPen(theme().muted);
    for (const QString& heading : {QObject::tr("last writer"), QObject::tr("writer"), QObject::tr("by")}) {
        if (const int width = painter.fontMetrics().horizontalAdvance(heading) + scaled(8);
            width <= first.width()) {
            painter.drawText(first.topRight() - QPointF(width, scaled(5)), heading);
            break;
        }
    }
    for (std::size_t i = 0; i < picture.rowOwners.size(); ++i) {
        const RowOwner& owner = picture.rowOwners[i];
        const QRectF box = picture.ownerBox(i);
        painter.setFont(focused == owner.block ? Theme::strongFont(12) : Theme::font(12));
        painter.setPen(!focused || focused == owner.block ? theme().text : theme().muted);
        painter.drawText(box.adjusted(0, 0, -scaled(18), 0),
                         Qt::AlignRight | Qt::AlignVCenter | Qt::TextDontClip, owner.name);
        drawMark(painter,
                 {box.right() - scaled(14), box.center().y() - scaled(5.0), scaled(9.0), scaled(10.0)},
                 Mark::Filled, owner.color);
    }
}

/// Like scroll bars, along the bottom and the right edge.
void paintZoomBars(QPainter& painter, const HeatmapPane& pane, QSize spareRoom) {
    const double thickness = scaled(3.0);
    const auto thumb = [](CellSpan span, std::size_t extent, double length) {
        const double size =
            std::max(scaled(8.0), length * static_cast<double>(span.count) / static_cast<double>(extent));
        return std::pair((length - size) * static_cast<double>(span.first) /
                             static_cast<double>(extent - span.count),
                         size);
    };
    const QRectF area(pane.area.topLeft(), pane.area.size() + spareRoom);
    if (pane.columns.count < pane.grid.columns) {
        const auto [start, size] = thumb(pane.columns, pane.grid.columns, area.width());
        painter.fillRect(QRectF(area.left(), area.bottom() + 1, area.width(), thickness), theme().border);
        painter.fillRect(QRectF(area.left() + start, area.bottom() + 1, size, thickness), theme().accent);
    }
    if (pane.rows.count < pane.grid.rows) {
        const auto [start, size] = thumb(pane.rows, pane.grid.rows, area.height());
        painter.fillRect(QRectF(area.right() + 1, area.top(), thickness, area.height()), theme().border);
        painter.fillRect(QRectF(area.right() + 1, area.top() + start, thickness, size), theme().accent);
    }
}

} // namespace

void paintHeatmapAxes(QPainter& painter, const HeatmapPicture& picture,
                      std::optional<LaunchBlock> focusedBlock) {
    painter.setFont(Theme::codeFont(kTickPixels));
    painter.setPen(theme().muted);
    for (const HeatmapPane& pane : picture.panes) {
        if (picture.grid.columns > 1)
            paintColumnTicks(painter, picture, pane);
        paintZoomBars(painter, pane, picture.spareRoom);
    }
    if (!picture.rowOwners.empty())
        paintRowOwners(painter, picture, focusedBlock);
    else if (picture.grid.rows > 1 && !picture.panes.empty())
        paintRowTicks(painter, picture);
}

} // namespace blockscope
