#pragma once

#include "widgets/plot_canvas.h"
#include "widgets/timeline_picture.h"

namespace blockscope {

class Selection;

/// Block bars per SM over the accesses by address and time, with the selected finding's example.
class TimelinePlot : public PlotCanvas {
    Q_OBJECT

public:
    explicit TimelinePlot(Selection* selection, QWidget* parent = nullptr);

    [[nodiscard]] const TimelinePicture& picture() const { return m_picture; }

signals:
    void pictureChanged();

protected:
    void reduce() override;
    void paintMarks(QPainter& painter) const override;
    [[nodiscard]] QString describe(const QPoint& position) const override;

private:
    void showPicture(TimelinePicture picture);
    void addTimeTicks(QCPAxisRect* axes);
    QCPAxisRect* addSmAxes();
    QCPAxisRect* addBandAxes(const AccessBand& band);
    void addCallout();
    /// Returns the box around the arrow.
    QRectF addArrow();

    Selection* m_selection;
    TimelinePicture m_picture;
    /// What the callout covers.
    std::vector<QRectF> m_reserved;
};

} // namespace blockscope
