#pragma once

#include <QMenu>

namespace blockscope {

class Workspace;

/// The actions that start and stop runs. They belong to the window, so their keys work with no menu bar.
class RunMenu : public QMenu {
    Q_OBJECT

public:
    RunMenu(Workspace* workspace, QWidget* window);

    [[nodiscard]] QAction* runAgain() const { return m_runAgain; }
    [[nodiscard]] QAction* options() const { return m_options; }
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
    QAction* m_options;
};

} // namespace blockscope
