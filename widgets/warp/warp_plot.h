#pragma once

#include "widgets/warp/warp_picture.h"

#include <QWidget>

namespace blockscope {

class Selection;

/// Draws a request, and lets the user pick a lane: that is, its thread and its cell.
class WarpPlot : public QWidget {
    Q_OBJECT

public:
    explicit WarpPlot(Selection* selection, QWidget* parent = nullptr);

    void setPicture(WarpPicture picture);
    [[nodiscard]] const WarpPicture& picture() const { return m_picture; }
    /// A bit for each lane of the thread in focus or, with none, on the picked cell.
    [[nodiscard]] std::uint32_t pickedLanes() const;

protected:
    void leaveEvent(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    /// The picture is of the visible run, and not concealed.
    [[nodiscard]] bool isLive() const;
    [[nodiscard]] std::optional<std::uint32_t> laneAt(QPointF point) const;
    void pickLane(const LanePlace& place);
    void dropLane();
    void refresh();

    Selection* m_selection;
    WarpPicture m_picture;
    std::optional<std::uint32_t> m_hovered;
};

/// The focus and the picked cell.
[[nodiscard]] RequestFilter requestFilterOf(const Selection& selection);

} // namespace blockscope
