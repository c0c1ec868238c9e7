#pragma once

#include "gpu/trace/manual_schedule.h"

#include <QListView>

namespace blockscope {

class SchedulerSource;
class SchedulerModel;
class SchedulerRowPainter;

/// The rows of the scheduler. A click or Return moves a row one step, and with Shift until it waits.
class SchedulerList : public QListView {
    Q_OBJECT

public:
    explicit SchedulerList(SchedulerSource* schedule, QWidget* parent = nullptr);

protected:
    void mousePressEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    bool viewportEvent(QEvent* event) override;
    void currentChanged(const QModelIndex& current, const QModelIndex& previous) override;

private:
    void reload();
    /// Lays the rows out, and scrolls to where the user was, or to a move that was refused.
    void fitRows();
    void go(int row, Reach reach);
    void flip(int row);

    SchedulerSource* m_schedule;
    SchedulerModel* m_model;
    SchedulerRowPainter* m_painter;
    /// The view is being put in order, so what happens to it is not the user's doing.
    bool m_isRestoring = false;
    bool m_isFolding = false;
};

} // namespace blockscope
