#pragma once

#include "widgets/warp/branch_picture.h"

#include <QWidget>

namespace blockscope {

class Selection;

/// Draws a warp's lanes as columns, and the lines that it ran as rows. A click picks a thread and a line.
class BranchPlot : public QWidget {
    Q_OBJECT

public:
    explicit BranchPlot(Selection* selection, QWidget* parent = nullptr);

    void setPicture(BranchPicture picture);
    [[nodiscard]] const BranchPicture& picture() const { return m_picture; }
    /// The picture's steps if each has room for its line's text, and else its stretches.
    [[nodiscard]] const std::vector<BranchPicture::Row>& rows() const;
    [[nodiscard]] QRectF boxOf(std::size_t row, std::uint32_t lane) const;

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;

private:
    /// That of all lanes in all rows.
    [[nodiscard]] QRectF grid() const;
    /// The row and the lane.
    [[nodiscard]] std::optional<std::pair<std::size_t, std::uint32_t>> placeAt(QPointF point) const;
    void paintLanes(QPainter& painter) const;
    void paintLines(QPainter& painter) const;
    void paintRepeats(QPainter& painter) const;

    Selection* m_selection;
    BranchPicture m_picture;
};

} // namespace blockscope
