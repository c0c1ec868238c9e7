#pragma once

#include <QElapsedTimer>
#include <QTimer>
#include <QWidget>

class QLabel;

namespace blockscope {

class Workspace;

/// Says what is being waited for, and for how long. It appears only when that takes long enough to be
/// noticed, so that it does not flicker under a slider.
class BusySign : public QWidget {
    Q_OBJECT

public:
    explicit BusySign(Workspace* workspace, QWidget* parent = nullptr);

private:
    void followWork();
    void refresh();

    Workspace* m_workspace;
    QLabel* m_text;
    QTimer m_tick;
    QElapsedTimer m_waited;
};

} // namespace blockscope
