#pragma once

#include <QElapsedTimer>
#include <QFrame>
#include <QTimer>

class QLabel;
class QProgressBar;

namespace blockscope {

class Workspace;

/// Says what is being waited for, how far that has come and for how long, and offers to cancel it. It appears
/// only when that takes long enough to be noticed, so that it does not flicker under a slider.
class BusySign : public QFrame {
    Q_OBJECT

public:
    /// It floats at the bottom of `page`, so that nothing moves when it appears.
    BusySign(Workspace* workspace, QAction* cancel, QWidget* page);

private:
    void followWork();
    void refresh();

    Workspace* m_workspace;
    QLabel* m_text;
    QProgressBar* m_bar;
    QWidget* m_simulate = nullptr;
    QTimer m_tick;
    QElapsedTimer m_waited;
};

} // namespace blockscope
