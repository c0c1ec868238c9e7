#pragma once

#include "widgets/base/plot_canvas.h"
#include "widgets/heatmap/heatmap_picture.h"

#include <QElapsedTimer>

class QPushButton;

namespace blockscope {

class Selection;

/// The cells of the selected buffer, and the other buffers beside it. A click or the arrow keys pick a cell;
/// the wheel, a drag and the keys zoom and pan.
class HeatmapPlot : public PlotCanvas {
    Q_OBJECT

public:
    explicit HeatmapPlot(Selection* selection, QWidget* parent = nullptr);

    [[nodiscard]] const HeatmapPicture& picture() const { return m_picture; }
    /// Focuses the block, or drops the focus if that is on it already.
    void toggleFocus(LaunchBlock block);
    /// Leaves out the button that resets the zoom.
    void showAsFigure();

signals:
    void pictureChanged();

protected:
    void reduce() override;
    void paintMarks(QPainter& painter) const override;
    [[nodiscard]] QString describe(const QPoint& position) const override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void focusInEvent(QFocusEvent* event) override;
    void focusOutEvent(QFocusEvent* event) override;

private:
    struct Drag {
        QPoint from;
        HeatmapFraming framing;
        bool hasMoved = false;
    };

    /// As `reduce`, but lets the picture under way arrive first. For changes that come in streams.
    void reduceNext();
    [[nodiscard]] HeatmapRequest request(const BufferCopy& copy);
    void showPicture(HeatmapPicture picture);
    void followCell();
    /// False while the picture on screen is of an earlier run or another buffer.
    [[nodiscard]] bool showsSelection() const;
    [[nodiscard]] std::optional<LaunchBlock> ownerAt(const QPoint& position) const;
    void clickAt(const QPoint& position);
    /// `anchor` is in shares of a panel.
    void zoomBy(double factor, QPointF anchor);
    /// Towards the picked cell, or else that of the visible case.
    void zoomByKey(double factor);
    /// From `framing`, by shares of what is visible.
    void panBy(HeatmapFraming framing, QPointF shares);
    void resetZoom();
    /// These two return false for a key that they have no use for.
    bool frameByKey(int key);
    bool pickByKey(int key);

    Selection* m_selection;
    QPushButton* m_reset;
    std::optional<std::size_t> m_followedCell;
    std::shared_ptr<HeatmapIndex> m_index;
    std::shared_ptr<HeatmapIndex> m_peerIndex;
    HeatmapPicture m_picture;
    std::optional<Drag> m_drag;
    QElapsedTimer m_sinceMoment;
    bool m_isRushing = false;
    bool m_isOutdated = false;
    bool m_showsKeyFocus = false;
    bool m_isFigure = false;
};

} // namespace blockscope
