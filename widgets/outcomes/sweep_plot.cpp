#include "widgets/outcomes/sweep_plot.h"

#include "gpu/support/wording.h"
#include "widgets/base/marks.h"
#include "widgets/base/theme.h"
#include "widgets/model/run_wording.h"
#include "widgets/outcomes/outcomes_source.h"

#include <QPainter>

#include <cmath>

namespace blockscope {

SweepPlot::SweepPlot(OutcomesSource* trials, QWidget* parent) : TrialPlot(trials, parent) {
    setAccessibleName(tr("Share of runs that failed, by the swept parameter"));
    connect(trials, &OutcomesSource::changed, this, &SweepPlot::takePoints);
    takePoints();
    followTrials();
}

void SweepPlot::takePoints() {
    m_points.clear();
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

QRectF SweepPlot::frame() const {
    const double line = lineHeight();
    return QRectF(rect()).adjusted(line * 3.2, line * (m_marks.empty() ? 0.7 : 1.6), -line * 1.2,
                                   -line * 2.55);
}

double SweepPlot::xOf(std::int64_t value) const {
    const auto along = [this](std::int64_t each) {
        return m_isLogarithmic ? std::log(static_cast<double>(each)) : static_cast<double>(each);
    };
    return frame().left() +
           frame().width() * (along(value) - along(m_range.min)) / (along(m_range.max) - along(m_range.min));
}

QRectF SweepPlot::itemArea(std::size_t item) const {
    const double x = xOf(m_points.at(item).value);
    const double left = item == 0 ? 0 : (x + xOf(m_points[item - 1].value)) / 2;
    const double right = item + 1 == m_points.size() ? width() : (x + xOf(m_points[item + 1].value)) / 2;
    return {left, 0, right - left, height() - lineHeight()};
}

QRectF SweepPlot::itemOutline(std::size_t item) const {
    const double reach = lineHeight() * 0.62;
    return QRectF(xOf(m_points.at(item).value), frame().top(), 0, frame().height())
        .adjusted(-reach, -reach, reach, reach);
}

QString SweepPlot::itemText(std::size_t item) const {
    const SweepPoint& point = m_points.at(item);
    const TrialTally& tally = point.tally;
    QStringList parts;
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
                           .arg(qtText(counted(point.blocks, "block")), numberText(point.residentBlocks));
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

void SweepPlot::paintItems(QPainter& painter) const {
    if (const auto shown = trials()->shownValue(); shown && *shown >= m_range.min && *shown <= m_range.max) {
        const double reach = lineHeight() * 0.55;
        painter.setPen(Qt::NoPen);
        painter.setBrush(theme().accentSoft);
        painter.drawRoundedRect(
            QRectF(xOf(*shown), frame().top(), 0, frame().height()).adjusted(-reach, -reach, reach, reach),
            scaled(5.0), scaled(5.0));
    }
    paintAxes(painter);
    paintMarks(painter);
    std::vector<Key> keys;
    const auto add = [&](Curve curve, const QString& text) {
        paintCurve(painter, curve);
        keys.insert(keys.begin(), {text, [this, curve](QPainter& on, const QRectF& box) {
                                       paintSymbol(on, curve, box.center());
                                   }});
    };
    const bool hasPlain = m_tally.plain.failedShare().has_value();
    if (trials()->shownValue() && (!hasPlain || width() > lineHeight() * 46))
        keys.push_back(shownKey());
    add(Curve::Findings, qtText(m_tally.findingWords()));
    if (m_tally.logged.failedShare())
        add(Curve::Logged, (hasPlain ? tr("logged: %1") : "%1").arg(qtText(m_tally.logged.failureWords())));
    if (hasPlain)
        add(Curve::Plain, tr("plain: %1").arg(qtText(m_tally.plain.failureWords())));
    keys.insert(keys.begin(), {hasPlain ? tr("Runs:") : tr("Share of runs:")});
    paintCaption(painter, keys,
                 m_isLogarithmic ? tr("%1 (log scale)").arg(qtText(m_range.label)) : qtText(m_range.label));
}

/// The most important first. Those that would touch an earlier one are left out.
std::vector<std::int64_t> SweepPlot::tickCandidates() const {
    std::vector<std::int64_t> ticks{m_range.min, m_range.max};
    for (const SweepMark& mark : m_marks)
        ticks.push_back(mark.value);
    if (m_isLogarithmic) {
        for (std::int64_t value = 1; value < m_range.max; value *= 2)
            ticks.push_back(value);
    } else {
        const double widest =
            QFontMetricsF(Theme::font(grown(12))).horizontalAdvance(qtText(withThousands(m_range.max)));
        std::int64_t step = 1;
        while (xOf(m_range.min + step) - xOf(m_range.min) < widest + lineHeight() &&
               step < m_range.max - m_range.min)
            step *= 2;
        for (std::int64_t value = m_range.min / step * step; value < m_range.max; value += step)
            ticks.push_back(value);
    }
    std::erase_if(ticks, [this](std::int64_t value) { return value < m_range.min; });
    return ticks;
}

void SweepPlot::paintAxes(QPainter& painter) const {
    const QRectF box = frame();
    const double line = lineHeight();
    painter.setFont(Theme::font(grown(12)));
    for (const double share : {0.0, 0.5, 1.0}) {
        const double y = std::floor(box.bottom() - share * box.height()) + 0.5;
        painter.setPen(QPen(share == 0 ? theme().faint : theme().border, 1));
        painter.drawLine(QLineF(box.left(), y, box.right(), y));
        painter.setPen(theme().muted);
        if (share != 0.5 || box.height() > 2.4 * line)
            painter.drawText(QRectF(0, y - line / 2, box.left() - line * 0.75, line),
                             Qt::AlignRight | Qt::AlignVCenter | Qt::TextDontClip,
                             qtText(percentText(share)));
    }
    std::vector<QRectF> taken;
    for (const std::int64_t value : tickCandidates()) {
        const QString text = qtText(withThousands(value));
        QRectF label(0, box.bottom() + line * 0.55,
                     painter.fontMetrics().horizontalAdvance(text) + line * 0.5, line);
        label.moveLeft(std::min(xOf(value) - label.width() / 2, width() - label.width()));
        if (std::ranges::any_of(taken, [&](const QRectF& other) { return other.intersects(label); }))
            continue;
        taken.push_back(label);
        painter.setPen(QPen(theme().faint, 1));
        painter.drawLine(QLineF(xOf(value), box.bottom(), xOf(value), box.bottom() + line * 0.45));
        painter.setPen(theme().muted);
        painter.drawText(label, Qt::AlignCenter, text);
    }
}

void SweepPlot::paintMarks(QPainter& painter) const {
    painter.setFont(Theme::strongFont(grown(12)));
    const double gap = scaled(5.0);
    double taken = 0;
    for (std::size_t i = 0; i < m_marks.size(); ++i) {
        const double x = xOf(m_marks[i].value);
        painter.setPen(QPen(theme().accent, scaled(1.3), Qt::DashLine));
        painter.drawLine(QLineF(x, lineHeight(), x, frame().bottom()));
        const QString text = qtText(m_marks[i].label);
        const double breadth = painter.fontMetrics().horizontalAdvance(text);
        // Of two, the first leans left and the second right, so that they can stand close.
        const double lean = m_marks.size() == 1 ? breadth / 2 : i == 0 ? breadth - gap : gap;
        const double left = std::max(taken, std::min(x - lean, width() - breadth));
        painter.drawText(QRectF(left, 0, breadth, lineHeight()), Qt::AlignVCenter | Qt::TextDontClip, text);
        taken = left + breadth + 2 * gap;
    }
}

/// They nest, so that all three can be seen where they meet at 0% or 100%.
void SweepPlot::paintSymbol(QPainter& painter, Curve curve, const QPointF& center) const {
    const double unit = lineHeight() / 16;
    if (curve == Curve::Findings) {
        painter.setPen(QPen(theme().warning, 1.2 * unit));
        painter.setBrush(theme().warningSoft);
        painter.drawPolygon(QPolygonF({center + QPointF(0, -8) * unit, center + QPointF(7, 4.5) * unit,
                                       center + QPointF(-7, 4.5) * unit}));
    } else if (curve == Curve::Logged) {
        painter.setPen(Qt::NoPen);
        painter.setBrush(theme().badCell);
        painter.drawEllipse(center, 3.6 * unit, 3.6 * unit);
    } else {
        painter.setPen(QPen(theme().text, 1.4 * unit));
        painter.setBrush(Qt::NoBrush);
        painter.drawRect(QRectF(center, center).adjusted(-4.4 * unit, -4.4 * unit, 4.4 * unit, 4.4 * unit));
    }
}

void SweepPlot::paintCurve(QPainter& painter, Curve curve) const {
    const double unit = lineHeight() / 16;
    const QPen pen = curve == Curve::Findings ? QPen(theme().warning, 1.3 * unit, Qt::DotLine)
                     : curve == Curve::Logged ? QPen(theme().badCell, 2.4 * unit)
                                              : QPen(theme().text, 1.6 * unit, Qt::DashLine);
    // A value without a result breaks the line.
    std::vector<QPolygonF> stretches(1);
    for (const SweepPoint& point : m_points) {
        const std::optional<double> share = curve == Curve::Findings ? point.tally.findingShare()
                                            : curve == Curve::Logged ? point.tally.logged.failedShare()
                                                                     : point.tally.plain.failedShare();
        if (share)
            stretches.back() << QPointF(xOf(point.value), frame().bottom() - *share * frame().height());
        else
            stretches.emplace_back();
        if (curve == Curve::Findings && !share) {
            painter.setPen(theme().warning);
            painter.drawText(QRectF(xOf(point.value), frame().center().y(), 1, 1),
                             Qt::AlignCenter | Qt::TextDontClip, "?");
        }
    }
    for (const QPolygonF& stretch : stretches) {
        painter.setPen(pen);
        painter.drawPolyline(stretch);
        // Values crowd at a cliff, where outlines would pile up.
        std::optional<QPointF> last;
        for (const QPointF& point : stretch) {
            if (curve != Curve::Logged && last && QLineF(*last, point).length() < 12 * unit)
                continue;
            paintSymbol(painter, curve, point);
            last = point;
        }
    }
}

} // namespace blockscope
