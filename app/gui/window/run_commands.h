#pragma once

#include <QObject>

class QAction;
class QWidget;

namespace blockscope {

class Workspace;

/// The actions that start and stop runs. They belong to the window, so their keys work with no sidebar.
class RunCommands : public QObject {
    Q_OBJECT

public:
    RunCommands(Workspace* workspace, QWidget* window);

    [[nodiscard]] QAction* runAgain() const { return m_runAgain; }
    [[nodiscard]] QAction* repeat() const { return m_repeat; }
    [[nodiscard]] QAction* sweep() const { return m_sweep; }
    [[nodiscard]] QAction* manual() const { return m_manual; }
    [[nodiscard]] QAction* compare() const { return m_compare; }
    [[nodiscard]] QAction* cancel() const { return m_cancel; }

private:
    void refresh();

    Workspace* m_workspace;
    QAction* m_runAgain;
    QAction* m_repeat;
    QAction* m_sweep;
    QAction* m_manual;
    QAction* m_compare;
    QAction* m_cancel;
};

} // namespace blockscope
