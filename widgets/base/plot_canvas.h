#pragma once

#include <QWidget>

class QCPItemText;
class QCustomPlot;

namespace blockscope {

class BackgroundJob;

/// A QCustomPlot that fills no layout and takes no input. In a figure it paints shapes and text, not pixels.
[[nodiscard]] QCustomPlot* makeVectorPlot(QWidget* parent);

/// Gives the two axes and their grid the theme's colors.
void styleAxes(QCustomPlot& plot);
/// At `place` in the axes' coordinates, to which its side or corner `alignment` is fixed.
QCPItemText* addPlotText(QCustomPlot& plot, const QString& text, const QPointF& place,
                         Qt::Alignment alignment, const QFont& font, const QColor& color);

/// A plot whose contents are reduced to its pixels on a worker thread. It is painted anew only on `replot`.
class PlotCanvas : public QWidget {
    Q_OBJECT

public:
    explicit PlotCanvas(QWidget* parent = nullptr);

protected:
    /// Starts `job()` on a picture for the present size.
    virtual void reduce() = 0;
    virtual void paintMarks(QPainter& painter) const = 0;
    /// Empty where there is nothing to tell.
    [[nodiscard]] virtual QString describe(const QPoint& position) const = 0;

    [[nodiscard]] BackgroundJob* job() const { return m_job; }

    void replot();

    void resizeEvent(QResizeEvent* event) override;

private:
    QCustomPlot* m_plot;
    BackgroundJob* m_job;
};

} // namespace blockscope
