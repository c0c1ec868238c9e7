#pragma once

#include "gpu/trace/manual_schedule.h"

#include <QListView>

namespace blockscope {

class HandDriver;
class HandModel;
class HandRowPainter;

/// The rows of the scheduler. A click or Return moves a row one step, and with Shift until it waits.
class HandList : public QListView {
    Q_OBJECT

public:
    explicit HandList(HandDriver* driver, QWidget* parent = nullptr);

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

    HandDriver* m_driver;
    HandModel* m_model;
    HandRowPainter* m_painter;
    /// The view is being put in order, so what happens to it is not the user's doing.
    bool m_isRestoring = false;
    bool m_isFolding = false;
};

} // namespace blockscope
