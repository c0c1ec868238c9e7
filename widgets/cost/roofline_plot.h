#pragma once

#include "widgets/cost/cost_picture.h"

class QCustomPlot;

namespace blockscope {

/// The most that the device can compute at each number of flops per byte, and each kernel's place on that
/// line.
class RooflinePlot : public CostPicture {
    Q_OBJECT

public:
    RooflinePlot();

protected:
    [[nodiscard]] Words arrange() override;
    void resizeEvent(QResizeEvent* event) override;

private:
    struct Point {
        Roofline roofline;
        QString name;
        /// It is of the run that this one is compared with.
        bool isPeer = false;
    };

    /// Its mix of precisions has another peak than `m_roof`.
    [[nodiscard]] bool hasOwnRoof(const Point& point) const;
    void replot();
    void setUpAxes();
    void addRoof();
    /// `taken` has the boxes of the labels so far.
    void addPoint(const Point& point, std::vector<QRectF>& taken);

    QCustomPlot* m_plot;
    /// Its `flopsPerByte` is not used.
    std::optional<Roofline> m_roof;
    std::vector<Point> m_points;
};

} // namespace blockscope
