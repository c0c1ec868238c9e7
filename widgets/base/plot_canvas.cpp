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

PlotCanvas::PlotCanvas(QWidget* parent)
    : QWidget(parent), m_plot(makeVectorPlot(this)), m_job(new BackgroundJob(this)) {
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    setMinimumSize(240, 90);
    m_plot->plotLayout()->clear();
    // The plot owns its layerables.
    new MarkLayer(m_plot, [this](QPainter& painter) { paintMarks(painter); });
}

void PlotCanvas::replot() {
    m_plot->replot(QCustomPlot::rpQueuedRefresh);
}

bool PlotCanvas::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip)
        return QWidget::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    QToolTip::showText(help->globalPos(), plainToolTip(describe(help->pos())), this);
    return true;
}

void PlotCanvas::resizeEvent(QResizeEvent* /*event*/) {
    m_plot->setGeometry(rect());
    reduce();
}

} // namespace blockscope
