#include "widgets/outcomes/sweep_plot.h"

#include "gpu/support/wording.h"
#include "widgets/base/theme.h"
#include "widgets/base/ticks.h"
#include "widgets/model/run_wording.h"
#include "widgets/outcomes/outcomes_source.h"

#include <qcustomplot.h>

#include <cmath>

namespace blockscope {

SweepPlot::SweepPlot(OutcomesSource* trials, QWidget* parent) : TrialPlot(trials, parent) {
    connect(trials, &OutcomesSource::changed, this, &SweepPlot::takePoints);
    takePoints();
    followTrials();
}

void SweepPlot::takePoints() {
    m_points.clear();
    m_measure = trials()->series() ? trials()->series()->plan().measure : std::nullopt;
    setAccessibleName(tr("%1, by the swept parameter")
                          .arg(m_measure ? qtText(titleOf(*m_measure)) : tr("Share of runs that failed")));
    if (!trials()->series() || !trials()->series()->sweep())
        return;
    const Sweep& sweep = *trials()->series()->sweep();
    m_range = sweep.range();
    m_isLogarithmic = sweep.isLogarithmic();
    m_marks = sweep.marks();
    m_tally = sweep.tally();
    std::ranges::copy_if(sweep.points(), std::back_inserter(m_points),
                         [](const SweepPoint& point) { return point.tally.logged.runs > 0; });
}

double SweepPlot::xOf(std::size_t item) const {
    return plot()->xAxis->coordToPixel(static_cast<double>(m_points.at(item).value));
}

QRectF SweepPlot::itemArea(std::size_t item) const {
    const double left = item == 0 ? 0 : (xOf(item) + xOf(item - 1)) / 2;
    const double right = item + 1 == m_points.size() ? width() : (xOf(item) + xOf(item + 1)) / 2;
    return {left, 0, right - left, static_cast<double>(plot()->axisRect()->outerRect().bottom())};
}

QRectF SweepPlot::itemOutline(std::size_t item) const {
    const QRectF frame = plot()->axisRect()->rect();
    const double reach = scaled(grown(9));
    return {xOf(item) - reach, frame.top(), 2 * reach, frame.height()};
}

QString SweepPlot::itemText(std::size_t item) const {
    const SweepPoint& point = m_points.at(item);
    const TrialTally& tally = point.tally;
    QStringList parts;
    if (const std::optional<double> cost = m_measure ? point.costBy(*m_measure) : std::nullopt)
        parts << qtText(measureText(*m_measure, *cost));
    if (const QString plain = qtText(resultSummary(tally.plain)); !plain.isEmpty())
        parts << tr("%1 plain runs").arg(plain);
    if (const QString logged = qtText(resultSummary(tally.logged)); !logged.isEmpty())
        parts << (m_tally.plain.runs > 0 ? tr("%1 logged runs").arg(logged) : logged);
    if (tally.logged.kinds.contains(OutcomeKind::CutShort))
        parts << tr("cut short");
    std::ranges::transform(findingSummaries(tally), std::back_inserter(parts), qtText);
    if (tally.incomplete > 0)
        parts << tr("check incomplete in %1").arg(qtText(partText(tally.incomplete, tally.logged.runs)));
    else if (tally.withFindings == 0)
        parts << tr("no findings");
    QString text =
        QString("%1 = %2: %3").arg(qtText(m_range.id), qtText(withThousands(point.value)), parts.join("; "));
    if (point.residentBlocks > 0)
        text += '\n' + tr("The grid has %1, and the device holds %2 at once.")
                           .arg(countedText(point.blocks, "block"), numberText(point.residentBlocks));
    return text;
}

void SweepPlot::openItem(std::size_t item) {
    trials()->openValue(m_points.at(item).value);
}

std::optional<std::size_t> SweepPlot::shownItem() const {
    for (std::size_t item = 0; item < m_points.size(); ++item)
        if (m_points[item].value == trials()->shownValue())
            return item;
    return std::nullopt;
}

void SweepPlot::addItems() {
    setUpParameterAxis();
    if (m_measure) {
        setUpCostAxis(*m_measure);
        return addCostCurve(*m_measure);
    }
    setUpShareAxis();
    addMarks();
    const bool hasPlain = m_tally.plain.failedShare().has_value();
    if (m_tally.logged.failedShare())
        addCurve(Curve::Logged,
                 (hasPlain ? tr("logged: %1") : "%1").arg(qtText(m_tally.logged.failureWords())));
    if (hasPlain)
        addCurve(Curve::Plain, tr("plain: %1").arg(qtText(m_tally.plain.failureWords())));
    addCurve(Curve::Findings, qtText(m_tally.findingWords()));
}

void SweepPlot::setUpParameterAxis() {
    // Room for the symbols and numbers at the ends, as a share of the axis.
    const double margin = m_measure ? 0.14 : 0.025;
    const auto first = static_cast<double>(m_range.min);
    const auto last = static_cast<double>(m_range.max);
    QCPAxis* values = plot()->xAxis;
    const double widest =
        QFontMetricsF(values->tickLabelFont()).horizontalAdvance(qtText(withThousands(m_range.max)));
    const int ticks = std::max(1, static_cast<int>(width() / (widest + scaled(40))));
    values->setScaleType(m_isLogarithmic ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
    if (m_isLogarithmic) {
        const auto ticker = QSharedPointer<QCPAxisTickerLog>::create();
        ticker->setLogBase(2);
        ticker->setTickCount(ticks);
        values->setTicker(ticker);
        const double factor = std::pow(last / first, margin);
        values->setRange(first / factor, last * factor);
    } else {
        const auto ticker = QSharedPointer<QCPAxisTickerFixed>::create();
        ticker->setTickStep(static_cast<double>(tickStep(kWarpSize, (last - first) / ticks)));
        values->setTicker(ticker);
        values->setRange(first - (last - first) * margin, last + (last - first) * margin);
    }
    values->setNumberFormat("f");
    values->setNumberPrecision(0);
    values->grid()->setVisible(false);
    values->setLabel(m_isLogarithmic ? tr("%1 (log scale)").arg(qtText(m_range.label))
                                     : qtText(m_range.label));
}

void SweepPlot::setUpCostAxis(CostMeasure measure) {
    double most = isShare(measure) ? 1 : 0;
    for (const SweepPoint& point : m_points)
        most = std::max(most, point.costBy(measure).value_or(0));
    most = most > 0 ? most : 1;
    // Halves of a power of two are round in bytes, and those of a power of ten in all else.
    const double base = isInBytes(measure) ? 2 : 10;
    double step = std::pow(base, std::floor(std::log(most * 1.001) / std::log(base)));
    step = most / step < 2 && step >= 2 ? step / 2 : most / step >= 5 ? step * 2 : step;
    const auto ticker = QSharedPointer<QCPAxisTickerText>::create();
    for (int tick = 0; tick * (isShare(measure) ? 0.5 : step) <= most; ++tick) {
        const double value = tick * (isShare(measure) ? 0.5 : step);
        ticker->addTick(value, tick == 0 ? QString("0") : qtText(measureText(measure, value)));
    }
    plot()->yAxis->setTicker(ticker);
    plot()->yAxis->setLabel(height() > scaled(grown(190)) ? qtText(titleOf(measure)) : QString());
    plot()->yAxis->setRange(-0.03 * most, 1.02 * most);
    plot()->axisRect()->setMinimumMargins({0, scaled(grown(22)), scaled(8), 0});
}

void SweepPlot::addCostCurve(CostMeasure measure) {
    const double unit = scaled(grown(12)) / 12.0;
    QCPGraph* curve = plot()->addGraph();
    curve->setPen(QPen(theme().accent, 2.4 * unit));
    curve->setScatterStyle({QCPScatterStyle::ssDisc, theme().accent, 6 * unit});
    QCPGraph* failed = plot()->addGraph();
    failed->setLineStyle(QCPGraph::lsNone);
    failed->setScatterStyle(
        {QCPScatterStyle::ssCross, QPen(theme().badCell, 2 * unit), Qt::NoBrush, 11 * unit});
    failed->setName(qtText(m_tally.logged.failureWords()));
    if (m_tally.logged.failed > 0)
        failed->addToLegend();
    std::vector<std::optional<double>> costs;
    for (const SweepPoint& point : m_points) {
        costs.push_back(point.costBy(measure));
        curve->addData(static_cast<double>(point.value), costs.back().value_or(qQNaN()));
        if (point.tally.logged.failed > 0)
            failed->addData(static_cast<double>(point.value), costs.back().value_or(0));
    }
    // Of many points, only the highest and the lowest get their numbers.
    const bool labelsAll = std::ssize(costs) * scaled(grown(75)) < width();
    const auto highest = std::ranges::max_element(costs);
    const auto lowest =
        std::ranges::min_element(costs, {}, [](std::optional<double> cost) { return cost.value_or(qInf()); });
    for (auto cost = costs.begin(); cost != costs.end(); ++cost) {
        if (!cost->has_value() || !(labelsAll || cost == highest || cost == lowest))
            continue;
        // Each goes above its point, on the side where the curve is lower.
        const bool hasFallen = cost != costs.begin() && cost[-1] > *cost;
        const bool rises = cost + 1 != costs.end() && cost[1] > *cost;
        const Qt::Alignment side = hasFallen == rises ? Qt::AlignHCenter
                                   : hasFallen        ? Qt::AlignLeft
                                                      : Qt::AlignRight;
        addText(qtText(measureText(measure, **cost)),
                {static_cast<double>(m_points[cost - costs.begin()].value), **cost}, side | Qt::AlignBottom,
                theme().text)
            ->setPadding({0, 0, 0, scaled(5)});
    }
}

void SweepPlot::setUpShareAxis() {
    const auto shares = QSharedPointer<QCPAxisTickerText>::create();
    for (const double share : {0.0, 0.5, 1.0})
        if (share != 0.5 || height() > scaled(150))
            shares->addTick(share, qtText(percentText(share)));
    plot()->yAxis->setTicker(shares);
    plot()->yAxis->setLabel(height() > scaled(170) ? tr("Share of runs") : QString());
    const double margin =
        scaled(grown(9)) / std::max(scaled(30.0), static_cast<double>(height() - scaled(grown(80))));
    plot()->yAxis->setRange(-margin, 1 + margin);
    plot()->axisRect()->setMinimumMargins({0, scaled(grown(m_marks.empty() ? 3 : 20)), scaled(8), 0});
}

void SweepPlot::addMarks() {
    const QCPRange range = plot()->xAxis->range();
    for (std::size_t i = 0; i < m_marks.size(); ++i) {
        const auto value = static_cast<double>(m_marks[i].value);
        auto* line = new QCPItemStraightLine(plot());
        line->point1->setCoords(value, 0);
        line->point2->setCoords(value, 1);
        line->setPen(QPen(theme().accent, scaled(1.3), Qt::DashLine));
        // Of two, the first leans left and the second right, so that they can stand close. None leans
        // outwards.
        const double share = m_isLogarithmic
                                 ? std::log(value / range.lower) / std::log(range.upper / range.lower)
                                 : (value - range.lower) / range.size();
        const bool isNearEnd = share < 0.25 || share > 0.75;
        const Qt::Alignment side = isNearEnd             ? (share < 0.5 ? Qt::AlignLeft : Qt::AlignRight)
                                   : m_marks.size() == 1 ? Qt::AlignHCenter
                                   : i == 0              ? Qt::AlignRight
                                                         : Qt::AlignLeft;
        const bool isBelow = i > 0 && isNearEnd;
        addText(qtText(m_marks[i].label), {value, isBelow ? 0.9 : plot()->yAxis->range().upper},
                side | (isBelow ? Qt::AlignTop : Qt::AlignBottom), theme().accent);
    }
}

/// Their symbols nest, so that all three can be seen where they meet at 0% or 100%.
void SweepPlot::addCurve(Curve curve, const QString& name) {
    const double unit = scaled(grown(12)) / 12.0;
    QCPGraph* graph = plot()->addGraph();
    graph->setName(name);
    graph->addToLegend();
    if (curve == Curve::Findings) {
        graph->setLayer("grid");
        graph->setPen(QPen(theme().warning, 1.3 * unit, Qt::DotLine));
        graph->setScatterStyle(
            {QCPScatterStyle::ssTriangle, QPen(theme().warning, unit), theme().warningSoft, 13 * unit});
    } else if (curve == Curve::Logged) {
        QColor wash = theme().badCell;
        wash.setAlphaF(0.14F);
        graph->setBrush(wash);
        graph->setPen(QPen(theme().badCell, 2.4 * unit));
        graph->setScatterStyle({QCPScatterStyle::ssDisc, theme().badCell, 5 * unit});
    } else {
        graph->setPen(QPen(theme().text, 1.6 * unit, Qt::DashLine));
        graph->setScatterStyle({QCPScatterStyle::ssSquare, theme().text, 9 * unit});
    }
    for (const SweepPoint& point : m_points) {
        const std::optional<double> share = curve == Curve::Findings ? point.tally.findingShare()
                                            : curve == Curve::Logged ? point.tally.logged.failedShare()
                                                                     : point.tally.plain.failedShare();
        // A value without a result breaks the line.
        graph->addData(static_cast<double>(point.value), share.value_or(qQNaN()));
        if (curve == Curve::Findings && !share)
            addText("?", {static_cast<double>(point.value), 0.5}, Qt::AlignCenter, theme().warning);
    }
}

} // namespace blockscope
