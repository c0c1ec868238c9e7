#include "widgets/cost/traffic_diagram.h"

#include "gpu/device/request_cost.h"
#include "gpu/support/wording.h"
#include "widgets/base/labels.h"
#include "widgets/model/run_wording.h"

#include <QPainter>
#include <QPainterPath>

#include <algorithm>

namespace blockscope {
namespace {

QString trafficBytesText(std::uint64_t bytes) {
    return qtText(bytesText(static_cast<double>(bytes)));
}

/// It keeps each end's thickness for a third of its length.
QPainterPath bandOutline(const QRectF& box, double leftThickness, double rightThickness) {
    const double y = box.center().y();
    const double first = box.left() + box.width() * 0.36;
    const double second = box.right() - box.width() * 0.36;
    const double middle = box.center().x();
    const double left = leftThickness / 2;
    const double right = rightThickness / 2;
    QPainterPath path({box.left(), y - left});
    path.lineTo(first, y - left);
    path.cubicTo(middle, y - left, middle, y - right, second, y - right);
    path.lineTo(box.right(), y - right);
    path.lineTo(box.right(), y + right);
    path.lineTo(second, y + right);
    path.cubicTo(middle, y + right, middle, y + left, first, y + left);
    path.lineTo(box.left(), y + left);
    path.closeSubpath();
    return path;
}

void drawLevelBox(QPainter& painter, const QRectF& box) {
    painter.setPen(QPen(theme().faint, scaled(1.0)));
    painter.setBrush(theme().neutralSoft);
    painter.drawRoundedRect(box.adjusted(0.5, 0.5, -0.5, -0.5), scaled(5), scaled(5));
}

QString trafficHeadline(const Cost& cost) {
    const QString asked = trafficBytesText(cost.global.bytes());
    // Where shared memory is used, its share of the traffic is the point, unless the waste is great.
    const std::uint64_t notable = cost.shared.bytes() > 0 ? 4 : 2;
    if (cost.global.taken > 0 && cost.movedBytes() >= notable * cost.global.bytes())
        return TrafficDiagram::tr("%1 moved to deliver %2").arg(trafficBytesText(cost.movedBytes()), asked);
    if (isWasteful(cost.shared))
        return TrafficDiagram::tr("Bank conflicts: %1 passes where %2 would do")
            .arg(numberText(cost.shared.taken), numberText(cost.shared.ideal));
    const Work work = cost.work.value_or(Work());
    if (const std::uint64_t local = work.localBytesRead + work.localBytesWritten;
        local > std::max(cost.global.bytes(), cost.shared.bytes()))
        return TrafficDiagram::tr("%1 of global traffic, %2 of local").arg(asked, trafficBytesText(local));
    if (cost.shared.bytes() > 0)
        return TrafficDiagram::tr("%1 of global traffic, %2 of shared")
            .arg(asked, trafficBytesText(cost.shared.bytes()));
    return TrafficDiagram::tr("%1 of global traffic").arg(asked);
}

} // namespace

TrafficDiagram::TrafficDiagram() : CostPicture(tr("Memory traffic"), tr("How many bytes will it move?")) {}

std::array<TrafficDiagram::Band, 4> TrafficDiagram::bandsOf(const Cost& cost) {
    const auto evenBand = [](const QString& memory, const QColor& color, const Traffic& traffic) {
        const auto bytes = static_cast<double>(traffic.bytes());
        return Band{.memory = memory,
                    .color = color,
                    .threads = {bytes, bytes > 0 ? trafficBytesText(traffic.bytes()) : QString(),
                                bytes > 0 ? tr("asked for") : tr("no traffic")},
                    .delivered = {bytes},
                    .idealBytes = bytes};
    };
    Band global = evenBand(tr("Global"), theme().accent, cost.global);
    if (cost.global.taken > 0) {
        global.delivered = {static_cast<double>(cost.movedBytes()), trafficBytesText(cost.movedBytes()),
                            tr("moved in %1").arg(countedText(cost.global.taken, "sector"))};
        global.idealBytes = static_cast<double>(cost.global.ideal * kSectorBytes);
    }
    Band shared = evenBand(tr("Shared"), theme().literal, cost.shared);
    if (cost.shared.ideal > 0) {
        const QString excess = excessText(cost.shared);
        shared.delivered = {shared.idealBytes * static_cast<double>(cost.shared.taken) /
                                static_cast<double>(cost.shared.ideal),
                            cost.shared.taken == 1 ? tr("1 pass")
                                                   : tr("%1 passes").arg(numberText(cost.shared.taken)),
                            excess.isEmpty() ? tr("no bank conflicts") : excess};
    }
    global.delivered.isWasteful = isWasteful(cost.global);
    shared.delivered.isWasteful = isWasteful(cost.shared);
    const Work work = cost.work.value_or(Work());
    return {global, shared, evenBand(tr("Constant"), theme().keyword, cost.constant),
            evenBand(tr("Local"), theme().muted, {work.localBytesRead, work.localBytesWritten})};
}

CostPicture::Words TrafficDiagram::arrange() {
    const Cost& own = cost().own.total;
    std::array<Band, 4> bands = bandsOf(own);
    const std::array<Band, 4> others = bandsOf(cost().peer ? cost().peer->total : own);
    bands[0].threads.advantage = cost().advantageIn(CostMeasure::GlobalBytes);
    bands[0].delivered.advantage = cost().advantageIn(CostMeasure::MovedBytes);
    bands[1].delivered.advantage = cost().advantageIn(CostMeasure::SharedPasses);
    Words words{
        .headline = trafficHeadline(own),
        .detail = tr("Global: %1 read, %2 written.")
                      .arg(trafficBytesText(own.global.bytesRead), trafficBytesText(own.global.bytesWritten)),
        .legend = {Chip::note(tr("Thickness: bytes"))}};
    m_bands.clear();
    bool showsWaste = false;
    for (std::size_t kind = 0; kind < bands.size(); ++kind) {
        Band& band = bands[kind];
        band.roomBytes = std::max({band.threads.bytes, band.delivered.bytes, others[kind].threads.bytes,
                                   others[kind].delivered.bytes});
        // Global and shared memory are always drawn.
        if (kind > 1 && band.roomBytes == 0)
            continue;
        showsWaste |= band.delivered.bytes > band.idealBytes;
        QStringList ends;
        for (const End& end : {band.threads, band.delivered})
            ends << QStringList{end.value, end.caption, end.advantage}.join(' ').trimmed();
        ends.removeAll(QString());
        words.description << band.memory + ": " + ends.join(", ");
        m_bands.push_back(band);
    }
    if (showsWaste)
        words.legend.push_back(Chip::key(Mark::Hatched, theme().warningCell, tr("beyond the ideal")));
    return words;
}

/// Two lines where there is room, and else one.
double TrafficDiagram::labelHeight() const {
    return scaled(grown(height() >= scaled(56) * std::ssize(m_bands) ? 36 : 18));
}

void TrafficDiagram::paintLabel(QPainter& painter, const QRectF& box, Qt::Alignment side,
                                const End& end) const {
    const bool hasTwoLines = box.height() > scaled(grown(30));
    QRectF line(box.topLeft(), QSizeF(box.width(), hasTwoLines ? box.height() * 0.56 : box.height()));
    const auto advance = [&](double taken) {
        taken += taken > 0 ? scaled(5) : 0;
        line.adjust(side == Qt::AlignLeft ? taken : 0, 0, side == Qt::AlignLeft ? 0 : -taken, 0);
    };
    advance(drawLine(painter, line, side, end.value, Theme::strongFont(grown(hasTwoLines ? 16 : 13)),
                     end.isWasteful ? theme().warning : theme().text));
    advance(drawPill(painter, line, side, end.advantage, Tone::Good));
    const QFont font = Theme::font(grown(12));
    if (hasTwoLines)
        line = box.adjusted(0, line.height(), 0, 0);
    if (hasTwoLines || advanceOf(end.caption, font) <= line.width())
        drawLine(painter, line, side, end.caption, font, theme().muted);
}

void TrafficDiagram::paintBand(QPainter& painter, const QRectF& box, const Band& band,
                               double pixelsPerByte) const {
    const auto thickness = [&](double bytes) { return std::max(scaled(1.5), bytes * pixelsPerByte); };
    if (band.threads.bytes == 0) {
        painter.setPen(QPen(theme().faint, scaled(1.0), Qt::DashLine));
        painter.drawLine(QLineF(box.left(), box.center().y(), box.right(), box.center().y()));
        return;
    }
    const double asked = thickness(band.threads.bytes);
    if (band.delivered.bytes > band.idealBytes) {
        const QPainterPath whole = bandOutline(box, asked, thickness(band.delivered.bytes));
        painter.fillPath(whole, theme().warningCell);
        fillWithPattern(painter, whole, Mark::Hatched);
    }
    painter.fillPath(bandOutline(box, asked, thickness(band.idealBytes)), band.color);
}

void TrafficDiagram::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    const QFont boxFont = Theme::strongFont(grown(13));
    const double gap = scaled(grown(5));
    const QRectF all = QRectF(rect()).adjusted(0, gap, 0, -gap / 2);
    const QRectF threads(all.topLeft(), QSizeF(scaled(grown(24)), all.height()));
    const double memoryWidth = advanceOf(tr("Constant"), boxFont) + 2 * gap;
    drawLevelBox(painter, threads);
    painter.save();
    painter.translate(threads.bottomLeft());
    painter.rotate(-90);
    drawLine(painter, {0, 0, threads.height(), threads.width()}, Qt::AlignHCenter, tr("Threads"), boxFont,
             theme().text);
    painter.restore();

    double bytes = 0;
    for (const Band& band : m_bands)
        bytes += band.roomBytes;
    const auto count = static_cast<double>(m_bands.size());
    const double leastRow = labelHeight() + 2 * gap;
    const double spare = std::max(0.0, all.height() - count * leastRow - (count - 1) * gap);
    double top = all.top();
    for (const Band& band : m_bands) {
        const QRectF row(threads.right(), top, all.right() - memoryWidth - threads.right(),
                         leastRow + spare * (bytes > 0 ? band.roomBytes / bytes : 1 / count));
        const QRectF memory(row.topRight(), QSizeF(memoryWidth, row.height()));
        drawLevelBox(painter, memory);
        drawLine(painter, memory, Qt::AlignHCenter, band.memory, boxFont, theme().text);
        const QRectF labels(row.left() + gap, row.top(), row.width() - 2 * gap, labelHeight());
        const double split = labels.width() * (band.delivered.value.isEmpty() ? 1 : 0.45);
        paintLabel(painter, labels.adjusted(0, 0, split - labels.width(), 0), Qt::AlignLeft, band.threads);
        paintLabel(painter, labels.adjusted(split, 0, 0, 0), Qt::AlignRight, band.delivered);
        paintBand(painter, row.adjusted(0, labelHeight(), 0, 0), band, bytes > 0 ? spare / bytes : 0);
        top = row.bottom() + gap;
    }
}

} // namespace blockscope
