#include "widgets/timeline_plot.h"

#include "widgets/background_job.h"
#include "widgets/run_wording.h"
#include "widgets/selection.h"
#include "widgets/timeline_painter.h"

#include <qcustomplot.h>

#include <algorithm>

namespace blockscope {
namespace {

void pinTo(QCPItemPosition* position, const QPointF& pixel) {
    position->setType(QCPItemPosition::ptAbsolute);
    position->setCoords(pixel);
}

/// The place beside `target` that hides the fewest marks.
QRectF placeCalloutLabel(const TimelinePicture& picture, const QRectF& target, const QSizeF& size) {
    const QRectF room = picture.bands.front().area | picture.bands.back().area;
    const double middle = target.center().y() - size.height() / 2;
    const double centered = target.center().x() - size.width() / 2;
    const double below = target.bottom() + 5;
    const double above = target.top() - 5 - size.height();
    QRectF best;
    double leastCost = std::numeric_limits<double>::max();
    for (const QPointF& corner :
         {QPointF(centered, below), QPointF(centered, above), QPointF(target.right() + 8, middle),
          QPointF(target.left() - 8 - size.width(), middle)}) {
        const QRectF box({std::max(room.left() + 2, std::min(corner.x(), room.right() - size.width() - 2)),
                          std::max(room.top() + 1, std::min(corner.y(), room.bottom() - size.height() - 1))},
                         size);
        const auto hidden = [&box](const QRectF& other) {
            return (box & other).width() * (box & other).height();
        };
        double cost = 100 * hidden(target);
        for (const AccessBand& band : picture.bands)
            for (const AccessMark& mark : band.marks)
                // A single access has a note at its side, which should stay too.
                cost += hidden(mark.event == kNoEvent ? mark.box : mark.box.adjusted(-120, 0, 120, 0));
        // A later place has to be clearly better.
        if (cost + size.width() / 2 < leastCost) {
            leastCost = cost;
            best = box;
        }
    }
    return best;
}

} // namespace

TimelinePlot::TimelinePlot(Selection* selection, QWidget* parent)
    : PlotCanvas(parent), m_selection(selection) {
    setAccessibleName(tr("Timeline"));

    for (const auto signal : {&Selection::runChanged, &Selection::copyChanged, &Selection::findingChanged})
        connect(selection, signal, this, &TimelinePlot::reduce);
}

void TimelinePlot::reduce() {
    if (!m_selection->run())
        return;
    const TimelineRequest request{m_selection->run(), m_selection->copy(), m_selection->findingIndex(),
                                  size()};
    job()->start([request](const std::stop_token& stop) { return reduceTimeline(request, stop); },
                 [this](TimelinePicture picture) { showPicture(std::move(picture)); });
}

void TimelinePlot::showPicture(TimelinePicture picture) {
    m_picture = std::move(picture);
    m_reserved.clear();
    clearPlot();
    if (!m_picture.run->trace.events.empty()) {
        QCPAxisRect* lowest = addSmAxes();
        for (const AccessBand& band : m_picture.bands)
            lowest = addBandAxes(band);
        addTimeTicks(lowest);
        if (!m_picture.callout.marks.empty())
            addCallout();
    }
    replot();
    emit pictureChanged();
}

QCPAxisRect* TimelinePlot::addSmAxes() {
    const SmRows& rows = m_picture.rows;
    const auto count = static_cast<double>(rows.sms.size());
    const double pitch = rows.area.height() / std::max(count, 1.0);
    std::vector<Tick> ticks;
    for (std::size_t row = 0; row < rows.sms.size(); row += tickStep(0, 13 / pitch))
        ticks.push_back({static_cast<double>(row) + 0.5 - (pitch >= 12 ? 1.5 / pitch : 0),
                         tr("SM %1").arg(rows.sms[row])});
    QCPAxisRect* axes = addAxes(rows.area);
    setTicks(axes->axis(QCPAxis::atLeft), count, ticks);
    return axes;
}

QCPAxisRect* TimelinePlot::addBandAxes(const AccessBand& band) {
    const Trace& trace = m_picture.run->trace;
    const Buffer& buffer = trace.buffer(band.copy.buffer);
    const std::size_t cells = buffer.cellCount();
    const double cellHeight = band.area.height() / std::max<double>(1, cells);
    std::vector<Tick> ticks;
    // The last label keeps clear of the first one of the band below.
    for (std::size_t cell = 0; cell < cells;
         cell += tickStep(cells, (cellHeight >= 14 ? 14 : 24) / cellHeight))
        if (cell == 0 || static_cast<double>(cells - cell) * cellHeight >= 10)
            ticks.push_back({static_cast<double>(cell) + 0.5, cellName(buffer, cell)});
    QCPAxisRect* axes = addAxes(band.area);
    setTicks(axes->axis(QCPAxis::atLeft), static_cast<double>(cells), ticks);
    return axes;
}

void TimelinePlot::addTimeTicks(QCPAxisRect* axes) {
    const TimeScale& scale = m_picture.scale;
    const double labelWidth = static_cast<double>(numberText(scale.end).size()) * kTickAdvance;
    std::vector<Tick> ticks;
    const std::uint64_t step = tickStep(0, (labelWidth + 45) / scale.pixelsPerUnit());
    for (std::uint64_t time = (scale.begin + step - 1) / step * step; time <= scale.end; time += step)
        if (scale.xOf(time) + labelWidth / 2 < width())
            ticks.push_back({scale.xOf(time) - scale.left, numberText(time)});
    setTicks(axes->axis(QCPAxis::atBottom), scale.width, ticks);
}

QRectF TimelinePlot::addArrow() {
    const Callout& callout = m_picture.callout;
    // A copy's mark is as tall as what it moves, and the arrow meets it level with the other mark.
    const auto endAt = [](const AccessMark& mark, const AccessMark& other) {
        const double reach = mark.event == kNoEvent ? mark.box.height() / 2 + 3 : 0;
        const QPointF center = mark.box.center();
        return QPointF(center.x(),
                       std::clamp(other.box.center().y(), center.y() - reach, center.y() + reach));
    };
    const QPointF from = endAt(callout.marks[0], callout.marks[1]);
    const QPointF to = endAt(callout.marks[1], callout.marks[0]);
    const double length = QLineF(from, to).length();
    constexpr double kClearance = 12;
    constexpr double kShortestStraight = 44;
    QPolygonF points;
    if (length >= kShortestStraight) {
        const QPointF inwards = (to - from) * (kClearance / length);
        points = {from + inwards, from + 1.5 * inwards, to - 1.5 * inwards, to - inwards};
    } else {
        // Too close for a straight arrow: it swings out, on the side that has the room.
        const QRectF room = m_picture.bands.front().area | m_picture.bands.back().area;
        const QPointF along = std::abs(to.x() - from.x()) > std::abs(to.y() - from.y())
                                  ? QPointF(to.x() > from.x() ? 1 : -1, 0)
                                  : QPointF(0, to.y() > from.y() ? 1 : -1);
        const QPointF out = along.y() == 0 ? QPointF(0, from.y() < room.center().y() ? 1 : -1)
                                           : QPointF(from.x() < room.left() + 50 ? 1 : -1, 0);
        const QPointF spread = along * std::max(0.0, 22 - length);
        points = {from + out * kClearance - spread / 4, from + out * 36 - spread, to + out * 36 + spread,
                  to + out * kClearance + spread / 4};
    }
    for (const QPen& pen : {QPen(theme().card, 5), QPen(theme().ink(callout.tone), 2)}) {
        auto* curve = new QCPItemCurve(plot());
        curve->setClipToAxisRect(false);
        curve->setPen(pen);
        for (int i = 0; i < points.size(); ++i)
            pinTo(curve->positions()[i], points[i]);
        const QCPLineEnding head(QCPLineEnding::esFlatArrow, 8, 8);
        curve->setHead(head);
        if (!callout.ordered)
            curve->setTail(head);
    }
    QPainterPath path(points[0]);
    path.cubicTo(points[1], points[2], points[3]);
    constexpr int kSamples = 40;
    for (int i = 0; i <= kSamples; ++i)
        m_reserved.emplace_back(path.pointAtPercent(static_cast<double>(i) / kSamples) - QPointF(1, 1),
                                QSizeF(2, 2));
    return path.boundingRect();
}

void TimelinePlot::addCallout() {
    const Callout& callout = m_picture.callout;
    QRectF target = (callout.marks.front().box | callout.marks.back().box).adjusted(-3, -3, 3, 3);
    if (callout.marks.size() == 2 && callout.marks.back().event == kNoEvent)
        target = addArrow().adjusted(-12, -9, 12, 9);
    else if (callout.marks.size() == 2)
        target |= addArrow();
    const QFont font = Theme::strongFont(12);
    const QSizeF size = QFontMetricsF(font).size(0, callout.label) + QSizeF(10, 2);
    m_reserved.push_back(placeCalloutLabel(m_picture, target, size));

    auto* label = new QCPItemText(plot());
    label->setClipToAxisRect(false);
    label->setText(callout.label);
    label->setFont(font);
    label->setColor(theme().ink(callout.tone));
    label->setBrush(theme().wash(callout.tone));
    label->setPadding({5, 1, 5, 1});
    pinTo(label->position, m_reserved.back().center());
}

void TimelinePlot::paintMarks(QPainter& painter) const {
    if (!m_picture.run)
        return;
    const Trace& trace = m_picture.run->trace;
    painter.setFont(Theme::font());
    painter.setPen(theme().muted);
    if (trace.events.empty()) {
        painter.drawText(rect(), Qt::AlignCenter, tr("No thread ran, so there is nothing to draw."));
        return;
    }
    painter.setFont(Theme::font(11));
    painter.drawText(QRectF(0, 0, m_picture.scale.left - 8, height() - 1), Qt::AlignRight | Qt::AlignBottom,
                     qtText(trace.run.timeUnit()));
    paintTimeline(painter, m_picture, m_reserved);
}

QString TimelinePlot::describe(const QPoint& position) const {
    for (const BlockBar& bar : m_picture.rows.bars) {
        if (!bar.box.contains(position))
            continue;
        const Trace& trace = m_picture.run->trace;
        const BlockSpan& span = m_picture.run->analysis.blocks[bar.span];
        return tr("%1 on SM %2\nfrom %3 to %4 %5")
            .arg(blockName(*m_picture.run, {span.launch, span.block}), QString::number(span.sm),
                 numberText(span.time.begin), numberText(span.time.end), qtText(trace.run.timeUnit()));
    }
    for (const AccessBand& band : m_picture.bands) {
        for (const AccessMark& mark : band.marks) {
            if (mark.event == kNoEvent || !mark.box.contains(position))
                continue;
            const Trace& trace = m_picture.run->trace;
            const Event& event = trace.events[mark.event];
            const Buffer& buffer = trace.buffer(event.buffer);
            const std::size_t cell = event.offsetBytes / sizeOf(buffer.type);
            return tr("%1\n%2 %3 at line %4")
                .arg(cellName(buffer, cell), actorName(*m_picture.run, mark.event),
                     accessText(trace, event, cell), QString::number(trace.siteOf(event).position.line));
        }
    }
    return {};
}

} // namespace blockscope
