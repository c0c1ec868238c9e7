#include "widgets/scheduler/scheduler_row_painter.h"

#include "widgets/base/theme.h"
#include "widgets/scheduler/scheduler_model.h"

#include <QPainter>

#include <algorithm>

namespace blockscope {
namespace {

using RowState = SchedulerRowText::State;

constexpr int kSchedulerIndent = 12;
constexpr int kSchedulerFoldWidth = 20;
constexpr int kSchedulerGoOnWidth = 28;
constexpr int kSchedulerMarkSide = 11;
constexpr int kSchedulerGap = 6;
/// The names of so many rows decide the width of their column.
constexpr int kSchedulerNamesMeasured = 200;

QRectF schedulerMarkBox(const QRect& box) {
    const double side = scaled(kSchedulerMarkSide);
    return {static_cast<double>(box.left()), box.top() + (box.height() - side) / 2, side, side};
}

int schedulerNameLeft(int depth) {
    return scaled(depth * kSchedulerIndent + kSchedulerFoldWidth +
                  (depth == 0 ? kSchedulerMarkSide + kSchedulerGap : 0));
}

void drawFoldSign(QPainter& painter, const QRect& box, bool isOpen) {
    const double reach = scaled(3.5);
    painter.save();
    painter.translate(QRectF(box).center());
    painter.rotate(isOpen ? 90 : 0);
    painter.setPen(QPen(theme().muted, scaled(1.5), Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    painter.drawPolyline(QPolygonF({{-reach / 2, -reach}, {reach / 2, 0}, {-reach / 2, reach}}));
    painter.restore();
}

/// As on a player: on to the next stop.
void drawGoOnSign(QPainter& painter, const QRect& box) {
    const double unit = scaled(4.5);
    const QPointF middle = QRectF(box).center();
    painter.setPen(Qt::NoPen);
    painter.setBrush(theme().accent);
    for (const double left : {-1.5 * unit, -0.2 * unit})
        painter.drawPolygon(
            QPolygonF({{left, -unit}, {left + 1.3 * unit, 0}, {left, unit}}).translated(middle));
    painter.drawRect(QRectF(1.1 * unit, -unit, 0.4 * unit, 2 * unit).translated(middle));
}

void drawPadlock(QPainter& painter, const QRectF& box, const QColor& color) {
    const double side = box.width();
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.translate(box.topLeft());
    painter.setPen(QPen(color, side / 7));
    painter.setBrush(Qt::NoBrush);
    painter.drawRoundedRect(QRectF(0.24 * side, -0.05 * side, 0.52 * side, 0.8 * side), 0.26 * side,
                            0.26 * side);
    painter.setPen(Qt::NoPen);
    painter.setBrush(color);
    painter.drawRoundedRect(QRectF(0.03 * side, 0.38 * side, 0.94 * side, 0.68 * side), side / 7, side / 7);
    painter.restore();
}

} // namespace

SchedulerRowPainter::SchedulerRowPainter(const SchedulerModel* model, QObject* parent)
    : QAbstractItemDelegate(parent), m_model(model) {
    fit({});
}

void SchedulerRowPainter::fit(QSize list) {
    const int rows = std::max(1, m_model->rowCount());
    m_isStacked = list.width() < scaled(330) && list.height() >= scaled(40) * std::min(rows, 4);
    m_rowHeight = m_isStacked ? scaled(40) : std::clamp(list.height() / rows, scaled(23), scaled(40));
    // The widest reason for waiting is about 31 times as wide as the font is high.
    m_fontPixels =
        m_isStacked ? 12
                    : std::clamp(std::min(list.width() / scaled(31), m_rowHeight * 10 / scaled(22)), 12, 18);
    const QFontMetrics metrics(Theme::strongFont(m_fontPixels));
    m_nameWidth = 0;
    const auto measure = [&](int row) {
        m_nameWidth =
            std::max(m_nameWidth, schedulerNameLeft(m_model->rowAt(row).depth) + scaled(2 * kSchedulerGap) +
                                      metrics.horizontalAdvance(m_model->textAt(row).name));
    };
    for (int row = 0; row < std::min(m_model->rowCount(), kSchedulerNamesMeasured); ++row) {
        measure(row);
        measure(m_model->rowCount() - 1 - row);
    }
    m_nameWidth = std::min(m_nameWidth, list.width() * 2 / 5);
}

QRect SchedulerRowPainter::foldBox(const QRect& row, int depth) {
    return {row.left() + scaled(depth * kSchedulerIndent), row.top(), scaled(kSchedulerFoldWidth),
            row.height()};
}

QRect SchedulerRowPainter::goOnBox(const QRect& row) {
    return row.adjusted(row.width() - scaled(kSchedulerGoOnWidth), 0, 0, 0);
}

QSize SchedulerRowPainter::sizeHint(const QStyleOptionViewItem& /*option*/,
                                    const QModelIndex& /*index*/) const {
    return {1, m_rowHeight};
}

void SchedulerRowPainter::paint(QPainter* painter, const QStyleOptionViewItem& option,
                                const QModelIndex& index) const {
    const int row = index.row();
    const QRect& box = option.rect;
    painter->save();
    painter->setRenderHint(QPainter::Antialiasing);
    paintGround(*painter, option, row);
    const bool canGo = m_model->textAt(row).state <= RowState::Spins;
    if (canGo)
        drawGoOnSign(*painter, goOnBox(box));
    const int right = scaled(canGo ? kSchedulerGoOnWidth : kSchedulerGap / 2);
    if (m_isStacked) {
        const int edge = scaled(3);
        paintName(*painter, box.adjusted(0, edge, -right, -box.height() / 2), row);
        paintDeed(*painter,
                  box.adjusted(scaled(m_model->rowAt(row).depth * kSchedulerIndent + kSchedulerFoldWidth),
                               box.height() / 2, -right, -edge),
                  row);
    } else {
        paintName(*painter, box.adjusted(0, 0, m_nameWidth - box.width(), 0), row);
        paintDeed(*painter, box.adjusted(m_nameWidth, 0, -right, 0), row);
    }
    painter->restore();
}

void SchedulerRowPainter::paintGround(QPainter& painter, const QStyleOptionViewItem& option, int row) const {
    const SchedulerModel::Accent accent = m_model->accentAt(row);
    const RowState state = m_model->textAt(row).state;
    const bool isHovered = option.state.testFlag(QStyle::State_MouseOver) && state <= RowState::Spins;
    const QRectF box = QRectF(option.rect).adjusted(1, 1, -1, -1);
    painter.setBrush(accent == SchedulerModel::Accent::Refused     ? theme().badSoft
                     : state == RowState::Locked                   ? theme().warningSoft
                     : accent == SchedulerModel::Accent::LastMoved ? theme().accentSoft
                     : isHovered                                   ? theme().neutralSoft
                     : m_model->rowAt(row).depth == 0              ? theme().page
                                                                   : theme().panel);
    if (option.state.testFlag(QStyle::State_HasFocus))
        painter.setPen(QPen(theme().accent, scaled(1.5)));
    else
        painter.setPen(accent == SchedulerModel::Accent::Refused ? QPen(theme().bad, 1) : QPen(Qt::NoPen));
    painter.drawRoundedRect(box, scaled(4), scaled(4));
}

void SchedulerRowPainter::paintName(QPainter& painter, const QRect& box, int row) const {
    const SchedulerRow& shown = m_model->rowAt(row);
    const SchedulerRowText text = m_model->textAt(row);
    if (shown.fold != SchedulerRow::Fold::None)
        drawFoldSign(painter, foldBox(box, shown.depth), shown.fold == SchedulerRow::Fold::Open);
    if (shown.depth == 0)
        drawMark(painter, schedulerMarkBox(box.adjusted(scaled(kSchedulerFoldWidth), 0, 0, 0)), Mark::Filled,
                 m_model->colorAt(row));
    const QRect room = box.adjusted(schedulerNameLeft(shown.depth), 0, -scaled(kSchedulerGap), 0);
    painter.setFont(shown.depth == 0 ? Theme::strongFont(m_fontPixels) : Theme::font(m_fontPixels));
    painter.setPen(text.state == RowState::Ended ? theme().muted : theme().text);
    painter.drawText(room, Qt::AlignVCenter,
                     painter.fontMetrics().elidedText(text.name, Qt::ElideRight, room.width()));
}

void SchedulerRowPainter::paintDeed(QPainter& painter, QRect box, int row) const {
    const SchedulerRowText text = m_model->textAt(row);
    const bool isRefused = m_model->accentAt(row) == SchedulerModel::Accent::Refused;
    const QColor ink = text.state == RowState::Locked  ? (isRefused ? theme().bad : theme().warning)
                       : text.state == RowState::CanGo ? theme().text
                                                       : theme().muted;
    if (text.state == RowState::Locked)
        drawPadlock(painter, schedulerMarkBox(box), ink);
    else if (text.state == RowState::CanGo)
        drawMark(painter, schedulerMarkBox(box), text.mark, m_model->colorAt(row));
    else
        drawMark(painter, schedulerMarkBox(box), text.state == RowState::Ended ? Mark::Check : Mark::Ring,
                 ink);
    box.setLeft(box.left() + scaled(kSchedulerMarkSide + kSchedulerGap));
    painter.setFont(Theme::font(m_fontPixels));
    const QFontMetrics metrics = painter.fontMetrics();
    if (!text.line.isEmpty()) {
        painter.setPen(theme().muted);
        painter.drawText(box, Qt::AlignVCenter | Qt::AlignRight, text.line);
        box.setRight(box.right() - metrics.horizontalAdvance(text.line) - scaled(kSchedulerGap));
    }
    painter.setPen(ink);
    // Where a reason is short of room, whom it waits for matters more than where.
    QString deed = text.deed;
    if (const qsizetype whom = deed.indexOf(" for ");
        text.state == RowState::Locked && whom >= 0 && metrics.horizontalAdvance(deed) > box.width())
        deed = deed.section(' ', 0, 0) + deed.mid(whom);
    painter.drawText(box, Qt::AlignVCenter, metrics.elidedText(deed, Qt::ElideRight, box.width()));
}

} // namespace blockscope
