#pragma once

#include "widgets/compare/line_diff.h"

#include <QAbstractScrollArea>

#include <set>

namespace blockscope {

/// Two columns of lines, with - and + where they differ. It folds equal lines as far as its height asks,
/// and wraps long ones.
class DiffView : public QAbstractScrollArea {
    Q_OBJECT

public:
    /// Lines of one side that get a mark.
    struct Marks {
        /// Those of the visible finding.
        std::set<SourcePosition> finding;
        std::optional<SourcePosition> focus;
    };

    explicit DiffView(QWidget* parent = nullptr);

    void setRows(std::vector<DiffRow> rows);
    void setMarks(std::size_t side, Marks marks);
    void setUnfolded(bool unfolded);

    [[nodiscard]] int heightOfAllRows() const;
    /// With all that is equal folded.
    [[nodiscard]] int heightOfChanges() const;
    /// One side's rows as they are drawn, such as "+ 36 __threadfence();" and "5 lines folded".
    [[nodiscard]] QStringList shownTexts(std::size_t side) const;
    /// In the viewport, of an entry of `shownTexts`.
    [[nodiscard]] QRect boxOf(std::size_t shown, std::size_t side) const;

signals:
    void foldClicked();
    void linePicked(std::size_t side, const blockscope::SourcePosition& position);

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;

private:
    void fold();
    /// Makes `shown` the visible rows.
    void place(std::vector<FoldedRow> shown);
    [[nodiscard]] int heightOf(const FoldedRow& row) const;
    /// Of the code on one side. It is the same with a scroll bar and without.
    [[nodiscard]] int codeWidth() const;
    void fitScrollBar();
    void paintLine(QPainter& painter, const QRect& box, const DiffRow& row, std::size_t side) const;
    void paintCode(QPainter& painter, const QRect& box, const DiffLine& line, std::size_t side) const;

    std::vector<DiffRow> m_rows;
    std::vector<FoldedRow> m_shown;
    /// Of each of `m_shown`, and then the bottom of the last.
    std::vector<int> m_tops{0};
    std::array<Marks, 2> m_marks;
    bool m_isUnfolded = false;
    QSize m_foldedSize;
};

} // namespace blockscope
