#include "widgets/outcomes/outcome_plot.h"

#include "gpu/support/text_layout.h"
#include "gpu/support/wording.h"
#include "widgets/base/marks.h"
#include "widgets/base/theme.h"
#include "widgets/model/run_wording.h"
#include "widgets/outcomes/outcomes_source.h"

#include <QPainter>

namespace blockscope {
namespace {

Tone toneOfBar(const OutcomeBar& bar) {
    const OutcomeKind kind = bar.range.kind;
    if (kind == OutcomeKind::Right)
        return Tone::Good;
    if (kind == OutcomeKind::TimeOut || kind == OutcomeKind::CutShort)
        return Tone::Warning;
    return isFailure({kind, bar.range.least}) ? Tone::Bad : Tone::Neutral;
}

QColor fillOfBar(const OutcomeBar& bar) {
    if (bar.range.kind == OutcomeKind::Exited && !bar.range.text)
        return theme().faint;
    return std::array{theme().accent, theme().good, theme().warningCell, theme().badCell}.at(
        indexOf(toneOfBar(bar)));
}

/// Logged runs are solid, and plain ones striped.
void drawOutcomeBox(QPainter& painter, const QRectF& box, const QColor& color, bool isPlain) {
    const double radius = std::min({scaled(3.0), box.width() / 2, box.height() / 2});
    painter.setPen(Qt::NoPen);
    painter.setBrush(isPlain ? theme().panel : color);
    painter.drawRoundedRect(box, radius, radius);
    if (!isPlain)
        return;
    painter.save();
    painter.setClipRect(box.adjusted(1, 1, -1, -1));
    painter.setPen(QPen(color, scaled(1.5)));
    const double pitch = scaled(6.0);
    for (int stripe = 0; stripe * pitch < box.width() + box.height(); ++stripe)
        painter.drawLine(QLineF(box.left() + stripe * pitch - box.height(), box.bottom(),
                                box.left() + stripe * pitch, box.top()));
    painter.restore();
    painter.setPen(QPen(color, scaled(1.5)));
    painter.setBrush(Qt::NoBrush);
    painter.drawRoundedRect(box.adjusted(0.75, 0.75, -0.75, -0.75), radius, radius);
}

/// The largest of the sizes from `pixels` down in which all `texts` fit.
QFont fontFitting(QFont (*fontOf)(int), int pixels, const QStringList& texts, double width) {
    constexpr int kSmallestLabel = 9;
    const auto fits = [&](const QString& text) {
        return QFontMetricsF(fontOf(pixels)).horizontalAdvance(text) <= width;
    };
    while (pixels > kSmallestLabel && !std::ranges::all_of(texts, fits))
        --pixels;
    return fontOf(pixels);
}

void drawElidedLabel(QPainter& painter, const QRectF& box, int alignment, const QString& text) {
    painter.drawText(box, alignment | Qt::TextDontClip,
                     QFontMetricsF(painter.font()).elidedText(text, Qt::ElideMiddle, box.width()));
}

} // namespace

OutcomePlot::OutcomePlot(OutcomesSource* trials, QWidget* parent) : TrialPlot(trials, parent) {
    setAccessibleName(tr("Histogram of outcomes"));
    followTrials();
}

std::size_t OutcomePlot::itemCount() const {
    return trials()->histogram().bars.size();
}

bool OutcomePlot::isInRows() const {
    return trials()->series()->request().isProgram();
}

bool OutcomePlot::hasCaption() const {
    return !trials()->histogram().axis.empty() || trials()->histogram().plain > 0;
}

QRectF OutcomePlot::itemArea(std::size_t item) const {
    const auto count = static_cast<double>(itemCount());
    const double bottom = height() - (hasCaption() ? lineHeight() + 2 : 0);
    if (isInRows()) {
        const double row = std::min(bottom / count, lineHeight() * 2.6);
        return {0, (bottom - row * count) / 2 + row * static_cast<double>(item), static_cast<double>(width()),
                row};
    }
    const double column = std::min(width() / count, std::max(scaled(180.0), width() / 4.0));
    return {(width() - column * count) / 2 + column * static_cast<double>(item), 0, column, bottom};
}

QString OutcomePlot::itemText(std::size_t item) const {
    const OutcomeHistogram& histogram = trials()->histogram();
    const OutcomeBar& bar = histogram.bars.at(item);
    QString text = (histogram.plain > 0 ? tr("%1: %2 logged runs") : tr("%1: %2 runs"))
                       .arg(qtText(bar.name), qtText(partText(bar.logged, histogram.logged)));
    if (histogram.plain > 0)
        text += tr(", %1 plain runs").arg(qtText(partText(bar.plain, histogram.plain)));
    if (bar.logged > 0)
        text += tr("; a finding in %1").arg(qtText(partText(bar.withFindings, bar.logged)));
    if (bar.range.kind == OutcomeKind::Exited && bar.range.text)
        text += '\n' + qtText(quotedLines(*bar.range.text)).trimmed();
    return text;
}

void OutcomePlot::openItem(std::size_t item) {
    trials()->openBar(item);
}

std::optional<std::size_t> OutcomePlot::shownItem() const {
    return trials()->shownBar();
}

double OutcomePlot::fullCount() const {
    std::uint32_t most = 1;
    for (const OutcomeBar& bar : trials()->histogram().bars)
        most = std::max({most, bar.logged, bar.plain});
    // While runs come in, the bars grow towards the size that they are likely to have.
    const double done = static_cast<double>(trials()->histogram().logged) / trials()->series()->runsPlanned();
    return trials()->isBusy() ? most / done : most;
}

void OutcomePlot::paintItems(QPainter& painter) const {
    const OutcomeHistogram& histogram = trials()->histogram();
    const std::optional<std::size_t> shown = shownItem();
    for (std::size_t item = 0; item < itemCount(); ++item) {
        const QRectF area = itemArea(item);
        if (item == shown) {
            painter.setPen(Qt::NoPen);
            painter.setBrush(theme().accentSoft);
            painter.drawRoundedRect(area.adjusted(1, 1, -1, -1), scaled(5.0), scaled(5.0));
        }
        if (isInRows())
            paintRow(painter, histogram.bars[item], area);
        else
            paintColumn(painter, histogram.bars[item], area);
    }
    const auto keyFor = [](const QString& text, bool isPlain) {
        return Key{text, [isPlain](QPainter& on, const QRectF& box) {
                       drawOutcomeBox(on, box, theme().muted, isPlain);
                   }};
    };
    std::vector<Key> keys;
    if (histogram.plain > 0)
        keys = {keyFor(tr("plain"), true), keyFor(tr("logged"), false)};
    if (shown)
        keys.push_back(shownKey());
    if (hasCaption())
        paintCaption(painter, keys, qtText(histogram.axis));
}

void OutcomePlot::paintColumn(QPainter& painter, const OutcomeBar& bar, const QRectF& area) const {
    const double base = area.bottom() - lineHeight() * 2.15;
    const double tallest = std::max(2.0, base - area.top() - lineHeight() * 1.3);
    painter.setPen(QPen(theme().faint, 1));
    painter.drawLine(QLineF(area.left(), std::floor(base) + 0.5, area.right(), std::floor(base) + 0.5));
    const bool paired = trials()->histogram().plain > 0;
    const double breadth = area.width() * (paired ? 0.4 : 0.66);
    const double room = paired ? breadth : area.width() - 2;
    // A bare count could pass for the value that stands below it.
    const auto countText = [paired](std::uint32_t count, bool isPlain) {
        return paired ? (isPlain ? tr("%1 plain") : tr("%1 logged")).arg(numberText(count))
                      : qtText(counted(count, "run"));
    };
    const bool namesRuns =
        QFontMetricsF(Theme::strongFont(grown(13) - 2))
            .horizontalAdvance(countText(trials()->series()->runsPlanned(), false)) <= room;
    const auto column = [&](double left, std::uint32_t count, bool isPlain) {
        const double length = count == 0 ? 0 : std::max(scaled(2.0), tallest * count / fullCount());
        if (count > 0)
            drawOutcomeBox(painter, {left, std::floor(base) - length, breadth, length}, fillOfBar(bar),
                           isPlain);
        if (count == 0 && bar.range.kind != OutcomeKind::Right && !namesRuns)
            return;
        const QString text = namesRuns ? countText(count, isPlain) : numberText(count);
        painter.setFont(fontFitting(&Theme::strongFont, grown(13), {text}, room));
        painter.setPen(count == 0 ? theme().muted : theme().text);
        painter.drawText(QRectF(left, base - length - lineHeight() * 1.1, breadth, lineHeight()),
                         Qt::AlignCenter | Qt::TextDontClip, text);
    };
    if (paired)
        column(area.center().x() - breadth - 1, bar.plain, true);
    column(area.center().x() + (paired ? 1 : -breadth / 2), bar.logged, false);
    paintColumnLabel(painter, bar, {area.left() + 1, base + 2, area.width() - 2, lineHeight()});
}

void OutcomePlot::paintColumnLabel(QPainter& painter, const OutcomeBar& bar, QRectF area) const {
    QStringList labels;
    QStringList details;
    for (const OutcomeBar& each : trials()->histogram().bars) {
        labels << qtText(each.label);
        details << qtText(each.detail);
    }
    const bool isRight = bar.range.kind == OutcomeKind::Right;
    painter.setFont(fontFitting(&Theme::strongFont, grown(13), labels, area.width() - 2));
    painter.setPen(isRight ? theme().good : theme().text);
    drawElidedLabel(painter, area, Qt::AlignCenter, qtText(bar.label));
    area.translate(0, lineHeight() * 0.9);
    painter.setFont(fontFitting(&Theme::font, grown(12), details, area.width() - 2));
    painter.setPen(isRight ? theme().good : theme().muted);
    if (isRight) {
        const double side = lineHeight() * 0.7;
        area.translate(side * 0.65, 0);
        const double left =
            area.center().x() - painter.fontMetrics().horizontalAdvance(qtText(bar.detail)) / 2.0;
        drawMark(painter, {left - side * 1.3, area.center().y() - side / 2, side, side}, Mark::Check,
                 theme().good);
    }
    drawElidedLabel(painter, area, Qt::AlignCenter, qtText(bar.detail));
}

void OutcomePlot::paintRow(QPainter& painter, const OutcomeBar& bar, const QRectF& area) const {
    const double gap = scaled(8.0);
    const QFont code = Theme::codeFont(grown(12));
    double labels = 0;
    double details = 0;
    for (const OutcomeBar& each : trials()->histogram().bars) {
        labels = std::max(labels, QFontMetricsF(code).horizontalAdvance(qtText(each.label)) + 1);
        details = std::max(details,
                           QFontMetricsF(Theme::font(grown(12))).horizontalAdvance(qtText(each.detail)) + 1);
    }
    const QRectF label(gap, area.top(), std::min(labels, area.width() * 0.7 - details), area.height());
    painter.setFont(bar.range.kind == OutcomeKind::Exited && bar.range.text ? code : Theme::font(grown(12)));
    painter.setPen(theme().text);
    drawElidedLabel(painter, label, Qt::AlignVCenter, qtText(bar.label));
    const QRectF detail(label.right() + gap * 1.5, area.top(), details, area.height());
    painter.setFont(Theme::font(grown(12)));
    painter.setPen(theme().ink(toneOfBar(bar)));
    painter.drawText(detail, Qt::AlignVCenter | Qt::TextDontClip, qtText(bar.detail));

    painter.setFont(Theme::strongFont(grown(13)));
    const double left = detail.right() + gap;
    const double longest =
        area.right() - left - 2 * gap -
        painter.fontMetrics().horizontalAdvance(numberText(trials()->series()->runsPlanned()));
    const QRectF box(left, area.top() + area.height() * 0.18,
                     std::max(scaled(2.0), longest * bar.logged / fullCount()), area.height() * 0.64);
    drawOutcomeBox(painter, box, fillOfBar(bar), false);
    painter.setPen(theme().text);
    painter.drawText(QRectF(box.right() + gap, area.top(), area.width(), area.height()),
                     Qt::AlignVCenter | Qt::TextDontClip, numberText(bar.logged));
}

} // namespace blockscope
