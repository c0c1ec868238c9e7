#include "widgets/base/plot_canvas.h"

#include "widgets/base/background_job.h"
#include "widgets/base/labels.h"
#include "widgets/base/marks.h"

#include <qcustomplot.h>

namespace blockscope {
namespace {

class MarkLayer : public QCPLayerable {
public:
    MarkLayer(QCustomPlot* plot, std::function<void(QPainter&)> paint)
        : QCPLayerable(plot, "grid"), m_paint(std::move(paint)) {}

protected:
    void applyDefaultAntialiasingHint(QCPPainter* painter) const override { painter->setAntialiasing(false); }
    void draw(QCPPainter* painter) override { m_paint(*painter); }

private:
    std::function<void(QPainter&)> m_paint;
};

/// For a figure it paints straight through, in place of showing its buffer of pixels.
class VectorPlot : public QCustomPlot {
public:
    using QCustomPlot::QCustomPlot;

protected:
    void paintEvent(QPaintEvent* event) override {
        if (paintsVectors(QPainter(this))) {
            QCPPainter painter(this);
            toPainter(&painter);
        } else {
            QCustomPlot::paintEvent(event);
        }
    }
};

} // namespace

QCustomPlot* makeVectorPlot(QWidget* parent) {
    auto* plot = new VectorPlot(parent);
    plot->setAttribute(Qt::WA_TransparentForMouseEvents);
    plot->setFocusPolicy(Qt::NoFocus);
    plot->setBackground(theme().panel);
    plot->setPlottingHint(QCP::phCacheLabels, false);
    return plot;
}

void styleAxes(QCustomPlot& plot) {
    for (QCPAxis* axis : {plot.xAxis, plot.yAxis}) {
        axis->setBasePen(QPen(theme().faint));
        axis->setTickPen(QPen(theme().faint));
        axis->setTickLength(0, scaled(3));
        axis->setSubTicks(false);
        axis->setTickLabelColor(theme().text);
        axis->setLabelColor(theme().muted);
        axis->setLabelPadding(scaled(2));
        axis->setPadding(0);
        axis->grid()->setPen(QPen(theme().border));
        axis->grid()->setZeroLinePen(Qt::NoPen);
    }
}

QCPItemText* addPlotText(QCustomPlot& plot, const QString& text, const QPointF& place,
                         Qt::Alignment alignment, const QFont& font, const QColor& color) {
    auto* item = new QCPItemText(&plot);
    item->setClipToAxisRect(false);
    item->position->setCoords(place);
    item->setPositionAlignment(alignment);
    item->setPadding({scaled(5), 0, scaled(5), scaled(2)});
    item->setFont(font);
    item->setColor(color);
    item->setText(text);
    return item;
}

PlotCanvas::PlotCanvas(QWidget* parent)
    : QWidget(parent), m_plot(makeVectorPlot(this)), m_job(new BackgroundJob(this)) {
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    setMinimumSize(240, 90);
    showToolTipsOf(*this, [this](const QPoint& position) { return plainToolTip(describe(position)); });
    m_plot->plotLayout()->clear();
    // The plot owns its layerables.
    new MarkLayer(m_plot, [this](QPainter& painter) { paintMarks(painter); });
}

void PlotCanvas::replot() {
    m_plot->replot(QCustomPlot::rpQueuedRefresh);
}

void PlotCanvas::resizeEvent(QResizeEvent* /*event*/) {
    m_plot->setGeometry(rect());
    reduce();
}

} // namespace blockscope
