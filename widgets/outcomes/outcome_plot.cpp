#include "widgets/outcomes/outcome_plot.h"

#include "gpu/support/text_layout.h"
#include "gpu/support/wording.h"
#include "widgets/base/marks.h"
#include "widgets/base/theme.h"
#include "widgets/model/run_wording.h"
#include "widgets/outcomes/outcomes_source.h"

#include <qcustomplot.h>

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

/// Logged runs are solid, and plain ones hollow.
void paintBarsIn(QCPBars& bars, const QColor& color, bool isPlain) {
    bars.setPen(isPlain ? QPen(color, scaled(1.5)) : QPen(Qt::NoPen));
    bars.setBrush(isPlain ? fadedColor(color, 0.85) : color);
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

QRectF OutcomePlot::itemArea(std::size_t item) const {
    const QCPAxis* keys = isInRows() ? plot()->yAxis : plot()->xAxis;
    const double from = keys->coordToPixel(static_cast<double>(item) - 0.5);
    const double to = keys->coordToPixel(static_cast<double>(item) + 0.5);
    const QRect outer = plot()->axisRect()->outerRect();
    return isInRows() ? QRectF(1, from, width() - 2, to - from)
                      : QRectF(from, 1, to - from, plot()->axisRect()->bottom() - outer.top());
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

void OutcomePlot::setUpAxes() {
    const OutcomeHistogram& histogram = trials()->histogram();
    QCPAxis* keys = isInRows() ? plot()->yAxis : plot()->xAxis;
    QCPAxis* counts = isInRows() ? plot()->xAxis : plot()->yAxis;
    const auto items = static_cast<double>(itemCount());
    const QFontMetricsF metrics(keys->tickLabelFont());
    const double room = isInRows() ? width() * 0.55 : (width() - scaled(30)) / items;
    const bool isTight = !isInRows() && std::ranges::any_of(histogram.bars, [&](const OutcomeBar& bar) {
        return std::max(metrics.horizontalAdvance(qtText(bar.label)),
                        metrics.horizontalAdvance(qtText(bar.detail))) +
                   scaled(4) >
               room;
    });
    const auto ticker = QSharedPointer<QCPAxisTickerText>::create();
    for (std::size_t item = 0; item < itemCount(); ++item) {
        const QString label = qtText(histogram.bars[item].label);
        const QString detail = qtText(histogram.bars[item].detail);
        ticker->addTick(static_cast<double>(item),
                        isInRows() ? metrics.elidedText(label, Qt::ElideMiddle,
                                                        room - metrics.horizontalAdvance(detail)) +
                                         "   " + detail
                                   : (label + (isTight ? " " : "\n") + detail).trimmed());
    }
    keys->setTicker(ticker);
    keys->setVisible(true);
    keys->setTickLabelRotation(isTight ? -35 : 0);
    keys->setLabel(isInRows() ? QString() : qtText(histogram.axis));
    keys->setRangeReversed(isInRows());
    // A few bars keep the width of bars.
    const double half = std::max(items, isInRows() ? height() / scaled(60.0) : 3.0) / 2;
    keys->setRange((items - 1) / 2 - half, (items - 1) / 2 + half);
    keys->grid()->setVisible(false);
    counts->setVisible(false);
    counts->setLabel({});
    counts->setRangeReversed(false);
    counts->setRange(0, fullCount());
    const QFontMetrics strong(Theme::strongFont(grown(13)));
    plot()->axisRect()->setMinimumMargins(
        isInRows() ? QMargins(0, 1,
                              strong.horizontalAdvance(countText(trials()->series()->runsPlanned(), false)) +
                                  scaled(10),
                              1)
                   : QMargins(scaled(15), strong.height() + scaled(6), scaled(15), 0));
}

QString OutcomePlot::countText(std::uint32_t count, bool isPlain) const {
    // A bare count could pass for the value that stands below it.
    const bool isPaired = trials()->histogram().plain > 0;
    const double room = width() / static_cast<double>(itemCount()) / (isPaired ? 2.4 : 1);
    return !isInRows() && room < scaled(grown(isPaired ? 76 : 66)) ? numberText(count)
           : isPaired ? (isPlain ? tr("%1 plain") : tr("%1 logged")).arg(numberText(count))
                      : countedText(count, "run");
}

void OutcomePlot::addBar(std::size_t item, bool isPlain) {
    const OutcomeBar& bar = trials()->histogram().bars[item];
    const bool isPaired = trials()->histogram().plain > 0;
    const std::uint32_t count = isPlain ? bar.plain : bar.logged;
    const double key = static_cast<double>(item) + (!isPaired ? 0 : isPlain ? -0.21 : 0.21);
    auto* bars =
        isInRows() ? new QCPBars(plot()->yAxis, plot()->xAxis) : new QCPBars(plot()->xAxis, plot()->yAxis);
    bars->setWidth(isPaired ? 0.4 : 0.66);
    paintBarsIn(*bars, fillOfBar(bar), isPlain);
    // One run in thousands must still show.
    const double length = count == 0 ? 0 : std::max<double>(count, fullCount() / 100);
    bars->addData(key, length);
    addText(countText(count, isPlain), isInRows() ? QPointF(length, key) : QPointF(key, length),
            isInRows() ? Qt::AlignLeft | Qt::AlignVCenter : Qt::AlignHCenter | Qt::AlignBottom,
            count == 0 ? theme().muted : theme().text);
}

void OutcomePlot::addItems() {
    setUpAxes();
    const bool isPaired = trials()->histogram().plain > 0;
    for (const bool isPlain : {true, false}) {
        for (std::size_t item = 0; item < itemCount() && (isPaired || !isPlain); ++item)
            addBar(item, isPlain);
        if (!isPaired)
            continue;
        auto* key = new QCPBars(plot()->xAxis, plot()->yAxis);
        key->setName(isPlain ? tr("plain") : tr("logged"));
        paintBarsIn(*key, theme().muted, isPlain);
        key->addToLegend();
    }
}

} // namespace blockscope
