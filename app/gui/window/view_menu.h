#pragma once

#include "widgets/model/arrangement.h"

#include <QMenu>

namespace blockscope {

class Workspace;

/// Panels, theme and text size.
class ViewMenu : public QMenu {
    Q_OBJECT

public:
    ViewMenu(Workspace* workspace, QWidget* window);

    [[nodiscard]] QAction* details() const { return m_details; }

private:
    /// Also puts it in this menu.
    QAction* addEntry(const QString& text, const QList<QKeySequence>& keys);
    void addPanelEntries();
    void addThemeEntries();
    /// A second time, brings back what was visible before.
    void showAlone(PanelId panel);

    Workspace* m_workspace;
    QAction* m_details = nullptr;
    Arrangement::Panels m_beforeAlone;
};

} // namespace blockscope
