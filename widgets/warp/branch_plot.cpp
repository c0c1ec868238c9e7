#include "widgets/warp/branch_plot.h"

#include "widgets/base/labels.h"
#include "widgets/model/selection.h"
#include "widgets/warp/warp_painter.h"

#include <QPainter>

#include <cmath>

namespace blockscope {
namespace {

constexpr double kLaneNumbersHeight = 17;
constexpr double kLowestNamedRow = 15;

} // namespace

BranchPlot::BranchPlot(Selection* selection, QWidget* parent) : QWidget(parent), m_selection(selection) {
    setAccessibleName(tr("Active lanes of one warp, line by line"));
    setMinimumHeight(scaled(60));
    showToolTipsOf(*this, [this](const QPoint& position) {
        const auto place = placeAt(position);
        return place ? plainToolTip(m_picture.laneSentence(rows()[place->first], place->second)) : QString();
    });
}

void BranchPlot::setPicture(BranchPicture picture) {
    m_picture = std::move(picture);
    setAccessibleDescription(m_picture.run && !m_selection->isConcealed()
                                 ? m_picture.subject + " " + m_picture.verdict + "."
                                 : QString());
    update();
}

const std::vector<BranchPicture::Row>& BranchPlot::rows() const {
    const double wanted = static_cast<double>(m_picture.steps.size()) * kLowestNamedRow + kLaneNumbersHeight;
    return scaled(wanted) <= height() ? m_picture.steps : m_picture.stretches;
}

QRectF BranchPlot::grid() const {
    const bool repeats =
        std::ranges::any_of(rows(), [](const BranchPicture::Row& row) { return row.repeats > 1; });
    const double left = std::round(std::min(width() * 0.48, scaled(340.0)));
    const double top = scaled(kLaneNumbersHeight);
    return {left, top, std::max(1.0, width() - left - scaled(repeats ? 38.0 : 2.0)),
            std::clamp(height() - top, 1.0, static_cast<double>(rows().size()) * scaled(64.0))};
}

QRectF BranchPlot::boxOf(std::size_t row, std::uint32_t lane) const {
    const QRectF all = grid();
    const auto cornerOf = [&](std::size_t down, std::uint32_t across) {
        return QPointF(std::round(all.left() + all.width() * across / kWarpSize),
                       std::round(all.top() + all.height() * static_cast<double>(down) /
                                                  static_cast<double>(rows().size())));
    };
    return {cornerOf(row, lane), cornerOf(row + 1, lane + 1)};
}

std::optional<std::pair<std::size_t, std::uint32_t>> BranchPlot::placeAt(QPointF point) const {
    if (!m_picture.run || m_picture.run != m_selection->run() || m_selection->isConcealed())
        return std::nullopt;
    const QRectF all = grid();
    const QPointF inside = point - all.topLeft();
    if (inside.x() < 0 || inside.y() < 0 || inside.x() >= all.width() || inside.y() >= all.height())
        return std::nullopt;
    return std::pair(static_cast<std::size_t>(inside.y() / all.height() * static_cast<double>(rows().size())),
                     static_cast<std::uint32_t>(inside.x() / all.width() * kWarpSize));
}

void BranchPlot::paintLanes(QPainter& painter) const {
    const QRectF all = grid();
    const double gap =
        std::floor(std::min(scaled(4.0), all.height() / static_cast<double>(rows().size()) / 5));
    for (std::size_t row = 0; row < rows().size(); ++row)
        for (std::uint32_t lane = 0; lane < kWarpSize; ++lane)
            painter.fillRect(boxOf(row, lane).adjusted(0, 0, -1, -gap),
                             (rows()[row].lanes >> lane & 1U) != 0 ? theme().accent : theme().emptyCell);
    if (const Focus& focus = m_selection->focus(); focus.block == m_picture.warp.block && focus.thread &&
                                                   *focus.thread / kWarpSize == m_picture.warp.warp) {
        const std::uint32_t lane = *focus.thread % kWarpSize;
        painter.setPen(QPen(theme().text, scaled(2.0)));
        painter.drawRect(boxOf(0, lane) | boxOf(rows().size() - 1, lane).adjusted(0, 0, -1, -gap));
    }
}

/// Rows too low for a label of their own share one with those below them.
void BranchPlot::paintLines(QPainter& painter) const {
    const std::vector<BranchPicture::Row>& all = rows();
    const QRectF lanes = grid();
    const double pitch = lanes.height() / static_cast<double>(all.size());
    const bool areHigh = pitch >= scaled(kLowestNamedRow);
    painter.setFont(Theme::codeFont(pitch >= scaled(22.0) && lanes.left() >= scaled(280.0) ? 14 : 12));
    const QFontMetrics metrics = painter.fontMetrics();
    double freeFrom = 0;
    for (std::size_t first = 0, end = 1; first < all.size(); first = end++) {
        BranchPicture::Row group = all[first];
        const auto belongs = [&](const BranchPicture::Row& next) {
            return next.first.file == group.first.file && next.first.line <= group.lastLine &&
                   next.lastLine >= group.first.line && first > 0;
        };
        for (; !areHigh && end < all.size() && belongs(all[end]); ++end) {
            group.first.line = std::min(group.first.line, all[end].first.line);
            group.lastLine = std::max(group.lastLine, all[end].lastLine);
        }
        QRectF box(QPointF(0, boxOf(first, 0).top()),
                   QPointF(lanes.left() - scaled(8.0), boxOf(end - 1, 0).bottom() - 1));
        if (end > first + 1)
            painter.fillRect(QRectF(box.right() + scaled(2.0), box.top(), scaled(2.0), box.height()),
                             theme().faint);
        const double half = scaled(kLowestNamedRow) / 2 - 1;
        box.translate(0, std::min(0.0, height() - box.center().y() - half));
        if (box.center().y() - half < freeFrom)
            continue;
        freeFrom = box.center().y() + half;
        QString number = QString::number(group.first.line);
        if (group.lastLine > group.first.line)
            number += QString("\u2013%1").arg(group.lastLine);
        number = number.rightJustified(2) + ' ';
        const bool isFocused = m_selection->focus().line == group.first;
        painter.setPen(isFocused ? theme().accent : theme().muted);
        painter.drawText(box, Qt::AlignVCenter | Qt::TextDontClip, number);
        box.setLeft(metrics.horizontalAdvance(number));
        painter.setPen(isFocused ? theme().accent : theme().text);
        painter.drawText(box, Qt::AlignVCenter | Qt::TextDontClip,
                         metrics.elidedText(m_picture.codeOf(group), Qt::ElideRight, qRound(box.width())));
    }
}

void BranchPlot::paintRepeats(QPainter& painter) const {
    painter.setFont(Theme::strongFont(12));
    painter.setPen(theme().text);
    double freeFrom = 0;
    for (std::size_t row = 0; row < rows().size(); ++row) {
        const BranchPicture::Row& first = rows()[row];
        if (first.repeats == 1)
            continue;
        const QRectF turn = boxOf(row, kWarpSize - 1) | boxOf(row + first.repeatedRows - 1, kWarpSize - 1);
        const QRectF bar(turn.right() + scaled(2.0), turn.top(), scaled(2.0),
                         std::max(1.0, turn.height() - 2));
        painter.fillRect(bar, theme().faint);
        if (bar.center().y() < freeFrom)
            continue;
        freeFrom = bar.center().y() + scaled(kLowestNamedRow);
        painter.drawText(bar.translated(scaled(4.0), 0), Qt::AlignVCenter | Qt::TextDontClip,
                         QString("\u00d7%1").arg(first.repeats));
    }
}

void BranchPlot::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    if (!m_picture.run)
        return;
    if (m_selection->isConcealed())
        return drawQuestion(painter, rect().adjusted(0, scaled(4), 0, 0));
    const QRectF lanes = grid();
    painter.setFont(Theme::font(12));
    painter.setPen(theme().muted);
    painter.drawText(QRectF(0, 0, lanes.left() - scaled(8.0), lanes.top()), Qt::AlignRight | Qt::AlignVCenter,
                     tr("lane"));
    drawLaneNumbers(painter, {lanes.left(), 0, lanes.width(), lanes.top()});
    paintLanes(painter);
    paintLines(painter);
    paintRepeats(painter);
}

void BranchPlot::mousePressEvent(QMouseEvent* event) {
    const auto place = placeAt(event->position());
    if (!place)
        return m_selection->pickFocus({});
    const FollowedWarp& warp = m_picture.warp;
    const std::uint32_t thread = warp.warp * kWarpSize + place->second;
    if (thread < m_picture.run->trace.launches[warp.block.launch].threadsPerBlock())
        m_selection->pickFocus({.block = warp.block, .thread = thread, .line = rows()[place->first].first});
}

} // namespace blockscope
