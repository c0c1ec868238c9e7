#include "widgets/timeline_painter.h"

#include "widgets/run_wording.h"

#include <QPainter>

namespace blockscope {
namespace {

/// The first of `texts` that is no wider than `width`; empty if none is.
QString firstFitting(const QPainter& painter, const QStringList& texts, double width) {
    for (const QString& text : texts)
        if (painter.fontMetrics().horizontalAdvance(text) <= width)
            return text;
    return {};
}

void paintBar(QPainter& painter, const BlockBar& bar, const AnalyzedRun& run) {
    if (bar.box.height() >= 6 && bar.box.width() >= 6)
        drawMark(painter, bar.box, Mark::Filled, bar.color);
    else
        painter.fillRect(bar.box, bar.color);
    QColor veil = theme().card;
    veil.setAlphaF(0.5F);
    for (const QRectF& wait : bar.barrierWaits)
        painter.fillRect(wait & bar.box, veil);
    if (bar.box.height() < kThinnestNamedBar)
        return;

    const BlockSpan& span = run.analysis.blocks[bar.span];
    const LaunchBlock block{span.launch, span.block};
    QStringList names{blockName(run, block), shortBlockName(run, block)};
    if (!span.finished)
        names.prepend(QObject::tr("%1, never ended").arg(names.front()));
    painter.setFont(Theme::strongFont(std::min(12, static_cast<int>(bar.box.height()) - 2)));
    const QString name = firstFitting(painter, names, bar.box.width() - 9);
    if (name.isEmpty())
        return;
    const QRectF plate(bar.box.left() + 3, bar.box.top(), painter.fontMetrics().horizontalAdvance(name) + 6,
                       bar.box.height());
    // No one ink reads on both the bar and its lighter parts.
    painter.fillRect(plate.adjusted(0, 2, 0, -2), bar.color);
    painter.setPen(theme().inkOn(bar.color));
    painter.drawText(plate, Qt::AlignCenter | Qt::TextDontClip, name);
}

void paintRowTracks(QPainter& painter, const SmRows& rows) {
    const auto count = static_cast<int>(rows.sms.size());
    if (count * 12 > rows.area.height()) {
        painter.fillRect(rows.area, theme().page);
        return;
    }
    for (int row = 0; row < count; ++row)
        painter.fillRect(rows.area.left(), rows.area.top() + row * rows.area.height() / count,
                         rows.area.width(), rows.area.height() / count - 3, theme().page);
}

void paintQueue(QPainter& painter, const BlockQueue& queue) {
    if (queue.blocks == 0)
        return;
    painter.setBrush(theme().badSoft);
    painter.setPen(QPen(theme().bad, 1, Qt::DashLine));
    painter.drawRect(queue.area.adjusted(0, 0, -1, -1));
    painter.setFont(Theme::strongFont(12));
    painter.drawText(
        queue.area.adjusted(14, 0, 0, 0), Qt::AlignVCenter,
        queue.blocks == 1
            ? QObject::tr("1 block never started: no SM had room")
            : QObject::tr("%1 blocks never started: no SM had room").arg(numberText(queue.blocks)));
}

void paintLaunchStarts(QPainter& painter, const TimelinePicture& picture) {
    const int bottom = (picture.bands.empty() ? picture.rows.area : picture.bands.back().area).bottom();
    painter.setFont(Theme::font(11));
    double narrowest = picture.rows.area.width();
    for (std::size_t i = 1; i < picture.launchStarts.size(); ++i)
        narrowest = std::min(narrowest, picture.launchStarts[i].x - picture.launchStarts[i - 1].x);
    for (std::size_t i = 0; i < picture.launchStarts.size(); ++i) {
        const auto [launch, exactX] = picture.launchStarts[i];
        const int x = static_cast<int>(exactX) - 1;
        const double next =
            i + 1 < picture.launchStarts.size() ? picture.launchStarts[i + 1].x : picture.rows.area.right();
        painter.setPen(QPen(theme().faint, 1, Qt::DashLine));
        painter.drawLine(x, 2, x, bottom);
        const QString number = QString::number(picture.run->launchNumber(launch));
        const Launch& named = picture.run->trace.launches[launch];
        QStringList names{QObject::tr("launch %1: %2").arg(number, qtText(named.kernel)),
                          QObject::tr("launch %1").arg(number), number};
        if (named.place && named.place->stream != StreamId{})
            names.prepend(names.front() + ", " + streamName(named.place->stream));
        painter.setPen(theme().muted);
        painter.drawText(x + 4, 12,
                         firstFitting(painter, narrowest < 70 ? QStringList{number} : names, next - x - 8));
    }
}

void paintAccessMark(QPainter& painter, const AccessMark& mark) {
    if (mark.event != kNoEvent) {
        drawMark(painter, mark.box, mark.shape, mark.color);
        return;
    }
    // Thousands of these are drawn at a time, so they are plain rectangles.
    painter.fillRect(mark.box, mark.color);
    if (mark.shape != Mark::Filled)
        painter.fillRect(mark.box.adjusted(1, 1, mark.shape == Mark::Hollow ? -1 : -mark.box.width() / 2, -1),
                         theme().card);
}

/// Says who did what beside each mark that has the room.
void paintAccessNotes(QPainter& painter, const AnalyzedRun& run, const AccessBand& band,
                      std::vector<QRectF> taken) {
    const Trace& trace = run.trace;
    if (band.marks.size() > kMostNotedMarks)
        return;
    const bool oneBlock = std::ranges::all_of(band.marks, [&](const AccessMark& mark) {
        return mark.event != kNoEvent &&
               blockOfEvent(trace, mark.event) == blockOfEvent(trace, band.marks.front().event);
    });

    for (const AccessMark& mark : band.marks)
        taken.push_back(mark.box);
    painter.setFont(Theme::font(12));
    painter.setPen(theme().text);
    for (const AccessMark& mark : band.marks) {
        if (mark.event == kNoEvent || mark.box.height() < 10)
            continue;
        const Event& event = trace.events[mark.event];
        const std::size_t cell = event.offsetBytes / sizeOf(trace.buffer(event.buffer).type);
        const QString note = (oneBlock ? threadName(trace, mark.event) : actorName(run, mark.event)) + " " +
                             accessText(trace, event, cell);
        const QSizeF size(painter.fontMetrics().horizontalAdvance(note), 13);
        const double top = mark.box.center().y() - size.height() / 2;
        const double left = std::max(band.area.left() + 2.0, mark.box.center().x() - size.width() / 2);
        std::array places{QRectF({mark.box.left() - 8 - size.width(), top}, size),
                          QRectF({mark.box.right() + 8, top}, size), QRectF({left, top - 19}, size),
                          QRectF({left, top + 19}, size)};
        if (event.writes())
            std::swap(places[0], places[1]);
        const auto place = std::ranges::find_if(places, [&](const QRectF& box) {
            return QRectF(band.area).contains(box) &&
                   std::ranges::none_of(taken, [&box](const QRectF& other) { return other.intersects(box); });
        });
        if (place == places.end())
            continue;
        taken.push_back(*place);
        painter.drawText(*place, Qt::AlignCenter | Qt::TextDontClip, note);
    }
}

void paintCalloutMarks(QPainter& painter, const Callout& callout) {
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setBrush(theme().card);
    for (const QPen& pen : {QPen(theme().card, 4.5), QPen(theme().ink(callout.tone), 2)}) {
        painter.setPen(pen);
        for (const AccessMark& mark : callout.marks)
            painter.drawRoundedRect(mark.box.adjusted(-3, -3, 3, 3), 5, 5);
    }
    for (const AccessMark& mark : callout.marks)
        drawMark(painter, mark.box, mark.shape, mark.color);
}

} // namespace

void paintTimeline(QPainter& painter, const TimelinePicture& picture, const std::vector<QRectF>& reserved) {
    paintRowTracks(painter, picture.rows);
    paintQueue(painter, picture.neverStarted);
    for (const AccessBand& band : picture.bands) {
        painter.fillRect(band.area, theme().border);
        painter.fillRect(band.area.adjusted(1, 1, -1, -1), theme().plot);
    }
    paintLaunchStarts(painter, picture);
    for (const BlockBar& bar : picture.rows.bars)
        paintBar(painter, bar, *picture.run);
    for (const AccessBand& band : picture.bands) {
        for (const AccessMark& mark : band.marks)
            paintAccessMark(painter, mark);
        paintAccessNotes(painter, *picture.run, band, reserved);
        if (band.marks.empty()) {
            painter.setPen(theme().muted);
            painter.drawText(band.area, Qt::AlignCenter,
                             QObject::tr("No logged access touched this buffer."));
        }
    }
    paintCalloutMarks(painter, picture.callout);
}

} // namespace blockscope
