#pragma once

#include "widgets/flow/flow_painter.h"

#include <QWidget>

namespace blockscope {

/// Draws a flow, and lets the user zoom, scroll, and pick a value to see all that went into it.
class FlowPlot : public QWidget {
    Q_OBJECT

public:
    explicit FlowPlot(Selection* selection, QWidget* parent = nullptr);

    /// Null for none.
    void setPicture(std::shared_ptr<const FlowPicture> picture);
    [[nodiscard]] const FlowPicture* picture() const { return m_picture.get(); }
    /// Empty while there is nothing to draw, or it is concealed.
    [[nodiscard]] std::optional<FlowLayout> flowLayout() const;
    /// The one that was clicked, or else the last of the picked cell.
    [[nodiscard]] std::optional<std::uint32_t> pickedValue() const;

signals:
    /// Other rows may be visible now.
    void scrolled();

protected:
    void resizeEvent(QResizeEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    void refresh();
    /// `factor` and `anchor` are as in `Zoom::magnified`, and `across` as in `Zoom::panned`.
    void reframe(double factor, double anchor, double across, double rowsDown);

    Selection* m_selection;
    std::shared_ptr<const FlowPicture> m_picture;
    std::optional<std::uint32_t> m_clicked;
};

} // namespace blockscope
