#include "widgets/cost/roofline_plot.h"

#include "gpu/support/wording.h"
#include "widgets/base/labels.h"
#include "widgets/base/plot_canvas.h"
#include "widgets/model/run_wording.h"

#include <qcustomplot.h>

#include <cmath>

namespace blockscope {
namespace {

constexpr std::size_t kMostPlottedKernels = 5;

QString flopRateText(double gigaflops) {
    return gigaflops >= 1000 ? RooflinePlot::tr("%1 Tflop/s").arg(qtText(roundedText(gigaflops / 1000)))
                             : RooflinePlot::tr("%1 Gflop/s").arg(qtText(roundedText(gigaflops)));
}

bool areUnlike(double rate, double other) {
    return std::abs(rate / other - 1) > 0.05;
}

void tickAtPowersOfTen(QCPAxis& axis) {
    const auto ticker = QSharedPointer<QCPAxisTickerText>::create();
    const auto first = static_cast<int>(std::ceil(std::log10(axis.range().lower)));
    const auto last = static_cast<int>(std::floor(std::log10(axis.range().upper)));
    for (int power = last; power >= first; power -= 1 + (last - first) / 6)
        ticker->addTick(std::pow(10, power), qtText(roundedText(std::pow(10, power))));
    axis.setTicker(ticker);
}

} // namespace

RooflinePlot::RooflinePlot()
    : CostPicture(tr("The device's roofline"), tr("Will memory or arithmetic bound it?")),
      m_plot(makeVectorPlot(this)) {
    styleAxes(*m_plot);
    for (QCPAxis* axis : {m_plot->xAxis, m_plot->yAxis})
        axis->setScaleType(QCPAxis::stLogarithmic);
    m_plot->xAxis->setLabel(tr("Flops per byte of global memory"));
}

CostPicture::Words RooflinePlot::arrange() {
    const ShownCost& own = cost().own;
    const PeakRates& peak = own.run->trace.run.peak;
    m_roof = rooflineOf(own.total, peak);
    if (!m_roof && peak.gigaflops > 0 && peak.gigabytes > 0)
        m_roof = Roofline{0, peak.gigaflops, peak.gigabytes};
    m_points.clear();
    Words words{.headline = boundText(own.total, peak)};
    const auto addPlace = [&](const Cost& plotted, const QString& name, bool isPeer) {
        const std::optional<Roofline> roofline = rooflineOf(plotted, peak);
        if (!roofline || (!isPeer && m_points.size() >= kMostPlottedKernels))
            return;
        m_points.push_back({*roofline, name, isPeer});
        words.description << tr("%1: %2 flops per byte, at most %3")
                                 .arg(name, qtText(roundedText(roofline->flopsPerByte)),
                                      flopRateText(roofline->boundGigaflops()));
    };
    if (cost().peer) {
        addPlace(own.total, tr("this run"), false);
        addPlace(cost().peer->total, tr("other run"), true);
    } else {
        for (const KernelCost& kernel : own.kernels)
            addPlace(kernel.cost, qtText(kernel.name), false);
    }
    const auto memoryBound =
        std::ranges::count_if(m_points, [](const Point& point) { return point.roofline.isMemoryBound(); });
    // The bound of their sum is that of none of them.
    if (!cost().peer && m_points.size() > 1) {
        m_roof = std::ranges::max(m_points, {}, [](const Point& point) {
                     return point.roofline.peakGigaflops;
                 }).roofline;
        words.headline = memoryBound == 0                      ? tr("Compute-bound")
                         : memoryBound == std::ssize(m_points) ? tr("Memory-bound")
                                                               : tr("%1 memory-bound, %2 compute-bound")
                                                                     .arg(countedText(memoryBound, "kernel"))
                                                                     .arg(std::ssize(m_points) - memoryBound);
    }
    if (own.total.work)
        words.detail = tr("%1 flops for %2 asked for.")
                           .arg(numberText(own.total.work->flops),
                                qtText(bytesText(static_cast<double>(own.total.global.bytes()))));
    if (m_roof)
        words.legend = {Chip::note(tr("A bound from counts, as if there were no caches"))};
    if (std::ranges::any_of(m_points, [this](const Point& point) { return hasOwnRoof(point); }))
        words.legend.push_back(Chip::key(Mark::Dashes, theme().literal, tr("peak at another precision")));
    replot();
    return words;
}

bool RooflinePlot::hasOwnRoof(const Point& point) const {
    return m_roof && areUnlike(point.roofline.peakGigaflops, m_roof->peakGigaflops);
}

void RooflinePlot::resizeEvent(QResizeEvent* /*event*/) {
    m_plot->setGeometry(rect());
    replot();
}

void RooflinePlot::replot() {
    m_plot->clearPlottables();
    m_plot->clearItems();
    m_plot->setVisible(m_roof.has_value());
    if (!m_roof)
        return;
    setUpAxes();
    // The labels have places only once the axes are laid out.
    m_plot->setViewport(rect());
    m_plot->replot(QCustomPlot::rpQueuedRefresh);
    addRoof();
    std::vector<QRectF> taken;
    for (const Point& point : m_points)
        addPoint(point, taken);
    m_plot->replot(QCustomPlot::rpQueuedRefresh);
}

void RooflinePlot::setUpAxes() {
    // One frame suits most kernels, so that a slider moves the point and not the axes.
    QCPRange intensity(std::min(0.05, m_roof->ridge() / 20), m_roof->ridge() * 12);
    double highest = m_roof->peakGigaflops;
    for (const Point& point : m_points) {
        intensity.expand({point.roofline.flopsPerByte / 2, point.roofline.flopsPerByte * 2});
        highest = std::max(highest, point.roofline.peakGigaflops);
    }
    m_plot->xAxis->setRange(intensity);
    m_plot->yAxis->setRange(intensity.lower * m_roof->peakGigabytes / 2,
                            highest * (height() > scaled(200) ? 3 : 6));
    m_plot->yAxis->setLabel(height() > scaled(150) ? tr("Gflop/s, at most") : tr("Gflop/s"));
    for (QCPAxis* axis : {m_plot->xAxis, m_plot->yAxis}) {
        tickAtPowersOfTen(*axis);
        axis->setTickLabelFont(Theme::font(grown(11)));
        axis->setLabelFont(Theme::font(grown(11)));
    }
    m_plot->axisRect()->setMinimumMargins({0, scaled(4), scaled(4), 0});
}

void RooflinePlot::addRoof() {
    const QCPRange across = m_plot->xAxis->range();
    const double ridge = m_roof->ridge();
    const double peak = m_roof->peakGigaflops;
    const auto addPart = [&](QPointF from, QPointF to, const QColor& color) {
        QCPGraph* graph = m_plot->addGraph();
        graph->addData({from.x(), to.x()}, {from.y(), to.y()});
        graph->setPen(QPen(color, scaled(grown(3))));
        QColor wash = color;
        wash.setAlphaF(0.12F);
        graph->setBrush(wash);
    };
    const QColor& memory = theme().accent;
    const QColor& arithmetic = theme().literal;
    addPart({across.lower, across.lower * m_roof->peakGigabytes}, {ridge, peak}, memory);
    addPart({ridge, peak}, {across.upper, peak}, arithmetic);
    for (const Point& point : m_points) {
        if (!hasOwnRoof(point))
            continue;
        QCPGraph* own = m_plot->addGraph();
        own->addData({point.roofline.ridge(), across.upper},
                     QVector<double>(2, point.roofline.peakGigaflops));
        own->setPen(QPen(arithmetic, scaled(grown(2)), Qt::DashLine));
    }
    const QString peakText = areUnlike(peak, cost().own.run->trace.run.peak.gigaflops)
                                 ? tr("peak %1 at this precision")
                                 : tr("peak %1");
    const QFont font = Theme::strongFont(grown(12));
    const double bottom = m_plot->yAxis->range().lower;
    // Points on the roof reach a little above it.
    addPlotText(
        *m_plot, peakText.arg(flopRateText(peak)),
        {across.upper, m_plot->yAxis->pixelToCoord(m_plot->yAxis->coordToPixel(peak) - scaled(grown(6)))},
        Qt::AlignRight | Qt::AlignBottom, font, arithmetic);
    addPlotText(*m_plot, tr("memory-bound\n%1 GB/s").arg(qtText(roundedText(m_roof->peakGigabytes))),
                {ridge, bottom}, Qt::AlignRight | Qt::AlignBottom, font, memory)
        ->setTextAlignment(Qt::AlignRight);
    addPlotText(*m_plot, tr("compute-\nbound"), {ridge, bottom}, Qt::AlignLeft | Qt::AlignBottom, font,
                arithmetic)
        ->setTextAlignment(Qt::AlignLeft);
}

void RooflinePlot::addPoint(const Point& point, std::vector<QRectF>& taken) {
    const bool namesKernels = !cost().peer && cost().own.kernels.size() > 1;
    const QPointF place(point.roofline.flopsPerByte, point.roofline.boundGigaflops());
    const QColor color = point.isPeer ? theme().muted : theme().text;
    const double size = scaled(grown(point.isPeer ? 10 : 13));
    QCPGraph* dot = m_plot->addGraph();
    dot->addData(place.x(), place.y());
    dot->setLineStyle(point.isPeer || namesKernels ? QCPGraph::lsNone : QCPGraph::lsImpulse);
    dot->setPen(QPen(theme().faint, scaled(1.2), Qt::DashLine));
    dot->setScatterStyle({QCPScatterStyle::ssCircle, QPen(color, scaled(1.6)),
                          point.isPeer ? theme().panel : theme().warningCell, size});

    QString text = tr("%1 flops/byte").arg(qtText(roundedText(place.x())));
    if (point.isPeer)
        text = point.name;
    else if (namesKernels)
        text = QFontMetrics(Theme::font()).elidedText(point.name, Qt::ElideRight, scaled(130)) + ": " +
               qtText(roundedText(place.x()));
    else if (const QString advantage = cost().advantageIn(CostMeasure::FlopsPerByte); !advantage.isEmpty())
        text += "\n" + advantage;
    const QFont font = point.isPeer ? Theme::font(grown(12)) : Theme::strongFont(grown(14));
    const QPointF pixel(m_plot->xAxis->coordToPixel(place.x()), m_plot->yAxis->coordToPixel(place.y()));
    // Below the roof and to the right there is most room.
    QRectF box(pixel + QPointF(size / 2, size / 3),
               QFontMetricsF(font).size(0, text) + QSizeF(scaled(10), scaled(2)));
    const QRectF frame = m_plot->axisRect()->rect();
    if (point.isPeer)
        box.moveBottomRight(pixel - QPointF(0, size / 2));
    box.moveRight(std::min(box.right(), frame.right()));
    box.moveLeft(std::max(box.left(), frame.left()));
    while (std::ranges::any_of(taken, [&box](const QRectF& other) { return other.intersects(box); }))
        box.translate(0, point.isPeer ? -2 : 2);
    taken.push_back(box);
    if (namesKernels) {
        auto* leader = new QCPItemLine(m_plot);
        leader->setLayer("grid");
        leader->setPen(QPen(color, scaled(1.0)));
        leader->start->setCoords(place);
        leader->end->setPixelPosition(box.left() < pixel.x()
                                          ? QPointF(pixel.x(), box.top() + scaled(3))
                                          : QPointF(box.left() + scaled(3), box.center().y()));
    }
    addPlotText(*m_plot, text,
                {m_plot->xAxis->pixelToCoord(box.left()), m_plot->yAxis->pixelToCoord(box.top())},
                Qt::AlignLeft | Qt::AlignTop, font, color)
        ->setTextAlignment(Qt::AlignLeft);
}

} // namespace blockscope
