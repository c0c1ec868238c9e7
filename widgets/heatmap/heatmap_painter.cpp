#include "widgets/heatmap/heatmap_painter.h"

#include "widgets/base/ticks.h"
#include "widgets/heatmap/cell_coloring.h"
#include "widgets/heatmap/heatmap_layout.h"

#include <QPainter>
#include <QPainterPath>

#include <algorithm>

namespace blockscope {
namespace {

QRect atLeastSquare(const QRectF& cell, double side) {
    QRectF box(QPointF(), cell.size().expandedTo({side, side}));
    box.moveCenter(cell.center());
    return {QPoint(qRound(box.left()), qRound(box.top())),
            QPoint(qRound(box.right()) - 1, qRound(box.bottom()) - 1)};
}

/// One line around all of `boxes`, on a halo that parts it from any color below.
void outlineCells(QPainter& painter, const std::vector<QRectF>& boxes, const QColor& color, double width,
                  Qt::PenStyle style = Qt::SolidLine) {
    QRegion region;
    for (const QRectF& box : boxes)
        region += atLeastSquare(box, scaled(6.0));
    QPainterPath path;
    path.addRegion(region);
    path = path.simplified();
    painter.strokePath(path, QPen(theme().panel, width + 2, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
    QPen pen(color, width, style, Qt::FlatCap, Qt::MiterJoin);
    if (style != Qt::SolidLine)
        pen.setDashPattern({2, 1});
    painter.strokePath(path, pen);
}

void paintGridLines(QPainter& painter, const HeatmapPane& pane) {
    constexpr double kSmallestRuledCell = 9;
    const QRect& area = pane.area;
    const QSizeF cell = pane.cellSize();
    QColor color = theme().panel;
    color.setAlphaF(pane.blockBorders.empty() && pane.warpBorders.empty() ? 1.0F : 0.3F);
    for (std::size_t column = 1; cell.width() >= kSmallestRuledCell && column < pane.columns.count; ++column)
        blendOver(painter,
                  QRect(area.left() + qRound(static_cast<double>(column) * cell.width()), area.top(), 1,
                        area.height()),
                  color);
    for (std::size_t row = 1; cell.height() >= kSmallestRuledCell && row < pane.rows.count; ++row)
        painter.fillRect(area.left(), area.top() + qRound(static_cast<double>(row) * cell.height()),
                         area.width(), cell.height() >= 30 && !pane.grid.hasSquareCells() ? 2 : 1, color);
}

void paintOwnerBorders(QPainter& painter, const HeatmapPane& pane) {
    const auto draw = [&](const std::vector<QLineF>& lines, const QColor& color, int width) {
        const int before = width / 2;
        for (const QLineF& line : lines)
            painter.fillRect(
                QRectF(line.p1(), line.p2()).adjusted(-before, -before, width - before, width - before) &
                    QRectF(pane.area),
                color);
    };
    constexpr std::size_t kManyBorders = 60;
    const int width = pane.isNeighbor || pane.blockBorders.size() > kManyBorders ? 1 : scaled(3);
    draw(pane.warpBorders, theme().panel, 1);
    // Among colors that do not stand for blocks, a gap could be taken for cells.
    if (pane.level == OwnerLevel::None) {
        draw(pane.blockBorders, theme().panel, width + 1);
        draw(pane.blockBorders, theme().text, std::max(1, width - 1));
    } else {
        draw(pane.blockBorders, theme().panel, pane.level > OwnerLevel::Block ? scaled(4) : width);
    }
}

void paintSpareThreads(QPainter& painter, const HeatmapPicture& picture) {
    const HeatmapPane& pane = picture.panes.front();
    const QRectF room(pane.area.topLeft(), pane.area.size() + picture.spareRoom);
    const QSizeF cell = pane.cellSize();
    const QTransform toPixels(cell.width(), 0, 0, cell.height(), pane.boxOf(0).left(), pane.boxOf(0).top());
    painter.setFont(Theme::font(kTickPixels));
    for (const SpareThreads::Patch& patch : picture.spare.patches) {
        const QRectF box = (toPixels.mapRect(patch.cells) & room).adjusted(1.5, 1.5, -1.5, -1.5);
        if (!box.isValid())
            continue;
        painter.setPen(QPen(patch.color, scaled(1.0), Qt::DashLine));
        painter.setBrush(fadedColor(patch.color, 0.88));
        painter.drawRect(box);
        painter.setPen(theme().muted);
        if (const QString text = QObject::tr("spare");
            painter.fontMetrics().horizontalAdvance(text) < box.width() && scaled(kTickPixels) < box.height())
            painter.drawText(box, Qt::AlignCenter | Qt::TextDontClip, text);
    }
}

void paintBars(QPainter& painter, const HeatmapPane& pane) {
    QFont font = Theme::codeFont();
    font.setPixelSize(std::max(1, pane.labelPixels));
    painter.setFont(font);
    const auto textBox = [&](const QRectF& bar) {
        return QRectF(bar.left(), bar.top() - pane.labelPixels * 1.4, bar.width(), pane.labelPixels * 1.4);
    };
    for (const HeatmapBar& bar : pane.bars) {
        const bool hasExpected = !bar.expectedText.isEmpty();
        if (hasExpected) {
            painter.setPen(bar.box.width() >= 4 ? QPen(theme().muted, 1) : QPen(Qt::NoPen));
            painter.setBrush(bar.box.width() >= 4 ? theme().plot : theme().faint);
            painter.drawRect(bar.expectedBox.adjusted(0, 0, -1, 0));
        }
        painter.fillRect(bar.box, bar.fill);
        // A bar that is too high would hide its outline.
        if (hasExpected && bar.box.top() < bar.expectedBox.top())
            painter.fillRect(QRectF(bar.expectedBox.topLeft(), QSizeF(bar.box.width(), scaled(2.0))),
                             theme().inkOn(bar.fill));
        if (pane.labelPixels == 0)
            continue;
        // Two numbers that would touch stand one above the other.
        QRectF own = textBox(bar.box);
        QRectF expected = textBox(bar.expectedBox);
        if (hasExpected && own.intersects(expected)) {
            own.moveTop(std::min(own.top(), expected.top()));
            expected.moveBottom(own.top());
        }
        painter.setPen(hasExpected && bar.fill == theme().badCell ? theme().bad : theme().text);
        painter.drawText(own, Qt::AlignCenter | Qt::TextDontClip, bar.text);
        painter.setPen(bar.box.contains(expected.center()) ? theme().inkOn(bar.fill) : theme().muted);
        painter.drawText(expected, Qt::AlignCenter | Qt::TextDontClip, bar.expectedText);
    }
    painter.fillRect(pane.area.left(), pane.area.bottom(), pane.area.width(), 1, theme().faint);
    if (pane.labelPixels > 0)
        return;
    const double top = pane.area.top() + scaled(22.0);
    painter.setFont(Theme::codeFont(kTickPixels));
    painter.setPen(QPen(theme().faint, 1, Qt::DotLine));
    painter.drawLine(QLineF(pane.area.left(), top, pane.area.right(), top));
    painter.setPen(theme().muted);
    painter.drawText(QPointF(pane.area.left(), top - scaled(4)),
                     scaleEndText(std::max(1.0, pane.coloring->scale().highest)));
}

void paintNumber(QPainter& painter, const HeatmapPane& pane) {
    const QColor fill = pane.colors.pixelColor(0, 0);
    const bool isWrong = fill == theme().badSoft;
    const bool isJudged = isWrong || fill == theme().goodSoft;
    const QColor ink = !isJudged ? theme().inkOn(fill) : isWrong ? theme().bad : theme().good;
    drawMark(painter, pane.area, Mark::Filled, fill);
    if (const double side = std::min(scaled(26.0), pane.area.height() / 4.0); isJudged)
        drawMark(painter, {pane.area.topLeft() + QPointF(side, side) / 3, QSizeF(side, side)},
                 isWrong ? Mark::Cross : Mark::Check, ink);
    QFont font = Theme::codeFont();
    font.setPixelSize(std::max(1, pane.labelPixels));
    painter.setFont(font);
    painter.setPen(ink);
    for (const HeatmapLabel& label : pane.labels)
        painter.drawText(pane.area, Qt::AlignCenter, label.text);
}

void paintCellLabels(QPainter& painter, const HeatmapPane& pane) {
    QFont font = Theme::codeFont();
    font.setPixelSize(std::max(1, pane.labelPixels));
    painter.setFont(font);
    for (const HeatmapLabel& label : pane.labels) {
        // A plate keeps stripes and grid lines off the text.
        if (!label.text.isEmpty() && !label.text.contains('\n')) {
            QRectF plate(
                0, 0, (static_cast<double>(label.text.size()) + 1.6) * Theme::kCodeAdvance * pane.labelPixels,
                pane.labelPixels * 1.35);
            plate.moveCenter(label.box.center());
            painter.fillRect(plate & label.box.adjusted(2, 2, -1, -1), label.fill);
        }
        painter.setPen(theme().inkOn(label.fill));
        painter.drawText(label.box, Qt::AlignCenter | Qt::TextDontClip, label.text);
    }
    // Where cells are too narrow for lines, show how far each number reaches.
    for (const HeatmapLabel& label : pane.labels)
        if (label.box.left() > pane.area.left() + 1 && pane.blockBorders.empty())
            painter.fillRect(QRectF(qRound(label.box.left()), label.box.top(), 1, label.box.height()),
                             theme().panel);
}

void layPatternOver(QPainter& painter, const std::vector<QRectF>& boxes, const QBrush& tiles, Mark mark) {
    QPainterPath all;
    all.setFillRule(Qt::WindingFill);
    for (const QRectF& box : boxes) {
        if (paintsVectors(painter))
            all.addRect(box);
        else
            blendOver(painter, box, tiles);
    }
    fillWithPattern(painter, all, mark);
}

void paintCellPatterns(QPainter& painter, const HeatmapPane& pane) {
    const QBrush hatch = hatchBrush();
    layPatternOver(painter, pane.hatched, hatch, Mark::Hatched);
    painter.setPen(theme().hatch);
    painter.setBrush(Qt::NoBrush);
    for (const QRectF& box : pane.hatched) {
        // A patch this small could fall between two stripes.
        if (std::max(box.width(), box.height()) < hatch.textureImage().width() &&
            std::min(box.width(), box.height()) >= 3)
            painter.drawRect(box.toRect().adjusted(0, 0, -1, -1));
    }
    layPatternOver(painter, pane.dotted, dotBrush(), Mark::Dotted);
}

/// `reach` is how far right the text may go.
void paintPaneCaption(QPainter& painter, const HeatmapPane& pane, int reach) {
    const QFont nameFont = Theme::strongFont(pane.isNeighbor ? 12 : 14);
    const QFont remarkFont = Theme::font(12);
    const int room = reach - pane.area.left();
    const QString name = QFontMetrics(nameFont).elidedText(pane.caption, Qt::ElideMiddle, room);
    const int used = QFontMetrics(nameFont).horizontalAdvance(name) + scaled(4);
    const QPoint start = pane.area.topLeft() - QPoint(0, scaled(5));
    painter.setFont(nameFont);
    painter.setPen(theme().text);
    painter.drawText(start, name);
    painter.setFont(remarkFont);
    painter.setPen(theme().muted);
    for (const QString& remark : {pane.remark, pane.briefRemark}) {
        if (painter.fontMetrics().horizontalAdvance(remark) <= room - used) {
            painter.drawText(start + QPoint(used, 0), remark);
            break;
        }
    }
}

void paintCellColors(QPainter& painter, const HeatmapPane& pane) {
    // On a dark panel, the darkest cells would otherwise look like gaps.
    if (themeSettings().shade == Shade::Dark)
        painter.fillRect(pane.area.adjusted(-1, -1, 1, 1), theme().faint);
    painter.drawImage(pane.area, pane.colors);
    paintCellPatterns(painter, pane);
    paintGridLines(painter, pane);
    // A run of equal values may cross a border, which would strike its label through.
    if (pane.level == OwnerLevel::None)
        paintOwnerBorders(painter, pane);
    paintCellLabels(painter, pane);
    if (pane.level != OwnerLevel::None)
        paintOwnerBorders(painter, pane);
}

void paintCellPane(QPainter& painter, const HeatmapPane& pane) {
    const CellForm form = pane.coloring->form();
    (form == CellForm::Bar      ? paintBars
     : form == CellForm::Number ? paintNumber
                                : paintCellColors)(painter, pane);
    if (!pane.veil.isNull())
        painter.drawImage(pane.area, pane.veil);
    paintLitCells(painter, pane.lit);
    if (!pane.focused.empty())
        outlineCells(painter, pane.focused, theme().text, 1);
    const double radius = scaled(8.0);
    for (const QPointF& center : pane.ringed) {
        const QRectF ring(center - QPointF(radius, radius), QSizeF(2 * radius, 2 * radius));
        drawMark(painter, ring.adjusted(-1.5, -1.5, 1.5, 1.5), Mark::Ring, theme().panel);
        drawMark(painter, ring, Mark::Ring, theme().bad);
    }
}

void paintBlockTags(QPainter& painter, const HeatmapPane& pane) {
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setFont(Theme::strongFont(12));
    QRectF previous;
    for (const HeatmapLabel& tag : pane.tags) {
        QRectF box(0, 0, painter.fontMetrics().horizontalAdvance(tag.text) + scaled(12), scaled(18));
        // The first goes left of the middle and the second right of it, so that neighbors both stay legible.
        const double x = tag.box.left() + tag.box.width() * (previous.isNull() ? 0.3 : 0.7);
        const bool fitsBelow = tag.box.bottom() + box.height() * 1.6 < pane.area.bottom();
        const double away = (fitsBelow ? 1 : -1) * box.height();
        const QPointF foot(x, fitsBelow ? tag.box.bottom() : tag.box.top());
        box.moveCenter(foot + QPointF(0, away));
        box.moveLeft(std::max<double>(pane.area.left() + 2,
                                      std::min(box.left(), pane.area.right() - box.width() - 1)));
        if (box.intersects(previous))
            box.moveTop(previous.top() + away * 1.15);
        box.moveTop(
            std::max<double>(pane.area.top(), std::min(box.top(), pane.area.bottom() - box.height())));
        painter.setPen(QPen(tag.fill, 2));
        painter.drawLine(foot, QPointF(std::clamp(x, box.left() + 3, box.right() - 3), box.center().y()));
        painter.setPen(QPen(theme().panel, 1));
        painter.setBrush(tag.fill);
        painter.drawRoundedRect(box, scaled(4), scaled(4));
        painter.setPen(theme().inkOn(tag.fill));
        painter.drawText(box, Qt::AlignCenter, tag.text);
        previous = box;
    }
    painter.restore();
}

/// The cell, or its bar.
QRectF markedBoxOf(const HeatmapPane& pane, std::size_t cell) {
    return pane.bars.size() == pane.columns.count ? pane.bars[cell - pane.columns.first].box
                                                  : pane.boxOf(cell);
}

void paintCaseMark(QPainter& painter, const QRectF& cell, const QRect& pane, const QColor& color) {
    const QRect box = atLeastSquare(cell, scaled(8.0));
    outlineCells(painter, {box}, color, 2);
    const double side = scaled(10.0);
    const double across = std::min(box.width(), box.height());
    QRectF mark(0, 0, side, side);
    // Inside a large cell, on the corner of one that holds a number, and beside a smaller one.
    mark.moveCenter(across > 3.5 * side ? box.topRight() + QPointF(-side, side)
                    : across > side     ? QPointF(box.topRight())
                                        : QPointF(box.right() + 0.9 * side,
                                                  std::min(box.center().y() + 0.5, box.top() + side)));
    // The panel's caption stands just above it.
    mark.moveTop(std::max(mark.top(), pane.top() - side * 0.1));
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(theme().panel);
    painter.drawEllipse(mark.center() + QPointF(0, side * 0.1), side * 0.72, side * 0.72);
    painter.restore();
    drawMark(painter, mark.adjusted(0.5, 0.5, -0.5, -0.5), Mark::Triangle, color);
}

void paintPickedCell(QPainter& painter, const QRectF& cell) {
    const QRect box = atLeastSquare(cell, scaled(9.0));
    painter.setBrush(Qt::NoBrush);
    painter.setPen(QPen(theme().text, 4, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
    painter.drawRect(box);
    painter.setPen(QPen(theme().panel, 2, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
    painter.drawRect(box);
}

void paintInflow(QPainter& painter, const QPointF& center) {
    const double size = scaled(3.0);
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(theme().faint, scaled(2.0), Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    painter.drawPolyline(QPolygonF(
        {center + QPointF(-size, -2 * size), center + QPointF(size, 0), center + QPointF(-size, 2 * size)}));
    painter.restore();
}

} // namespace

void paintHeatmap(QPainter& painter, const HeatmapPicture& picture, std::optional<std::size_t> pickedCell,
                  std::optional<LaunchBlock> focusedBlock) {
    paintHeatmapAxes(painter, picture, focusedBlock);
    if (picture.inflow)
        paintInflow(painter, *picture.inflow);
    for (const std::vector<HeatmapPane>* panes : {&picture.neighbors, &picture.panes}) {
        for (const HeatmapPane& pane : *panes) {
            paintCellPane(painter, pane);
            // The button that resets the zoom lies above the last panel's right corner.
            const bool hasButton = pane.isZoomed() && &pane == &picture.panes.back();
            paintPaneCaption(painter, pane,
                             std::max(pane.area.right(), pane.captionEnd) + scaled(hasButton ? -82 : 6));
            if (&pane == picture.panes.data())
                paintSpareThreads(painter, picture);
            paintBlockTags(painter, pane);
            if (pickedCell && panes == &picture.panes && pane.shows(*pickedCell) && pane.grid.cells > 1)
                paintPickedCell(painter, markedBoxOf(pane, *pickedCell));
            if (pane.caseCell)
                paintCaseMark(painter, markedBoxOf(pane, *pane.caseCell), pane.area, pane.caseColor);
            if (!pane.stepped.empty())
                outlineCells(painter, pane.stepped, theme().accent, scaled(2.5),
                             picture.stepWrites ? Qt::SolidLine : Qt::CustomDashLine);
        }
    }
}

} // namespace blockscope
