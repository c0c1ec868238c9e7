#pragma once

#include "widgets/heatmap_picture.h"
#include "widgets/plot_canvas.h"

namespace blockscope {

class Selection;

/// The cells of the selected buffer. A click or the arrow keys pick one.
class HeatmapPlot : public PlotCanvas {
    Q_OBJECT

public:
    explicit HeatmapPlot(Selection* selection, QWidget* parent = nullptr);

    [[nodiscard]] const HeatmapPicture& picture() const { return m_picture; }

signals:
    void pictureChanged();

protected:
    void reduce() override;
    void paintMarks(QPainter& painter) const override;
    [[nodiscard]] QString describe(const QPoint& position) const override;
    void mousePressEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    void showPicture(HeatmapPicture picture);
    [[nodiscard]] std::vector<Tick> columnTicks(int width) const;
    [[nodiscard]] std::vector<Tick> rowTicks(int height) const;
    /// False while the picture on screen is of an earlier run or another buffer.
    [[nodiscard]] bool showsSelection() const;

    Selection* m_selection;
    HeatmapPicture m_picture;
};

} // namespace blockscope
