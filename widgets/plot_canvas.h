#pragma once

#include <QWidget>

#include <functional>

class QCPAxis;
class QCPAxisRect;
class QCustomPlot;

namespace blockscope {

class BackgroundJob;

/// A plot whose contents are reduced to its pixels on a worker thread. QCustomPlot draws the axes and
/// annotations; the reduced marks go on one layer between them.
class PlotCanvas : public QWidget {
    Q_OBJECT

public:
    explicit PlotCanvas(QWidget* parent = nullptr);

    /// Draws with this many pixels per unit, for a picture that is finer than the screen.
    void setPixelRatio(double ratio);

protected:
    struct Tick {
        double position = 0;
        QString label;
    };

    /// Starts `job()` on a picture for the present size.
    virtual void reduce() = 0;
    virtual void paintMarks(QPainter& painter) const = 0;
    /// Empty where there is nothing to tell.
    [[nodiscard]] virtual QString describe(const QPoint& position) const = 0;

    [[nodiscard]] QCustomPlot* plot() const { return m_plot; }
    [[nodiscard]] BackgroundJob* job() const { return m_job; }

    /// Removes all axes and annotations.
    void clearPlot();
    /// Axes on the left and at the bottom of `area`, at first without ticks. The left one counts downwards.
    QCPAxisRect* addAxes(const QRect& area);
    static void setTicks(QCPAxis* axis, double extent, const std::vector<Tick>& ticks);
    void replot();

    bool event(QEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    QCustomPlot* m_plot;
    BackgroundJob* m_job;
};

/// The smallest step between ticks that is at least `least`. It is a power of two if `extent` is a multiple
/// of 16, as sizes in CUDA tend to be, and else 1, 2 or 5 times a power of ten.
[[nodiscard]] std::uint64_t tickStep(std::uint64_t extent, double least);

/// Size of the text of ticks, and the width of one of its characters.
constexpr int kTickPixels = 11;
constexpr double kTickAdvance = 6.6;

} // namespace blockscope
