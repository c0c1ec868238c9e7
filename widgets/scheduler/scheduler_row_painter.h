#pragma once

#include <QAbstractItemDelegate>

namespace blockscope {

class SchedulerModel;

/// Draws a row of the scheduler: who, what it does next or a lock and why not, and a button to go on.
class SchedulerRowPainter : public QAbstractItemDelegate {
    Q_OBJECT

public:
    SchedulerRowPainter(const SchedulerModel* model, QObject* parent);

    /// Chooses the rows' height and columns for a list of this size. Call it after the rows have changed too.
    void fit(QSize list);

    /// The parts of a row that take a click of their own.
    [[nodiscard]] static QRect foldBox(const QRect& row, int depth);
    [[nodiscard]] static QRect goOnBox(const QRect& row);

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override;
    [[nodiscard]] QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override;

private:
    void paintGround(QPainter& painter, const QStyleOptionViewItem& option, int row) const;
    void paintName(QPainter& painter, const QRect& box, int row) const;
    void paintDeed(QPainter& painter, QRect box, int row) const;

    const SchedulerModel* m_model;
    int m_rowHeight = 0;
    int m_nameWidth = 0;
    /// Of the text, at 100%.
    int m_fontPixels = 0;
    /// The deed goes below the name.
    bool m_isStacked = false;
};

} // namespace blockscope
