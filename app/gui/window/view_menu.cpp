#include "app/gui/window/view_menu.h"

#include "app/gui/common/action_button.h"
#include "app/gui/window/key_list.h"
#include "app/session/settings/appearance.h"
#include "app/session/workspace/workspace.h"

namespace blockscope {

ViewMenu::ViewMenu(Workspace* workspace, QWidget* window)
    : QMenu(tr("View"), window), m_workspace(workspace) {
    setObjectName("viewMenu");
    addPanelEntries();
    addSeparator();
    addThemeEntries();
    addSeparator();
    connect(addEntry(tr("Keys"), {Qt::Key_F1}), &QAction::triggered, window,
            [window] { (new KeyList(window))->open(); });
}

QAction* ViewMenu::addEntry(const QString& text, const QList<QKeySequence>& keys) {
    QAction* action = addCommand(parentWidget(), text, keys);
    addAction(action);
    return action;
}

void ViewMenu::addPanelEntries() {
    Arrangement* arrangement = m_workspace->arrangement();
    m_sidebar = addEntry(tr("Sidebar"), {Qt::CTRL | Qt::Key_B});
    m_sidebar->setCheckable(true);
    m_sidebar->setChecked(arrangement->showsSidebar());
    connect(m_sidebar, &QAction::triggered, arrangement, &Arrangement::setShowsSidebar);
    connect(arrangement, &Arrangement::sidebarChanged, m_sidebar, &QAction::setChecked);

    auto* alone = new QMenu(tr("Show alone"), this);
    for (int index = 0; index < std::ssize(EnumNames<PanelId>::kNames); ++index) {
        const auto panel = static_cast<PanelId>(index);
        QAction* shown = addAction(titleOf(panel));
        shown->setCheckable(true);
        connect(this, &QMenu::aboutToShow, shown, [=] { shown->setChecked(arrangement->shows(panel)); });
        connect(shown, &QAction::triggered, arrangement, [=] {
            if (arrangement->shows(panel))
                arrangement->hide(panel);
            else
                arrangement->show(panel);
        });
        QAction* enlarge = addCommand(parentWidget(), tr("%1 alone").arg(titleOf(panel)),
                                      {Qt::CTRL | static_cast<Qt::Key>(Qt::Key_1 + index)});
        connect(enlarge, &QAction::triggered, this, [this, panel] { showAlone(panel); });
        alone->addAction(enlarge);
    }
    addMenu(alone);
    connect(addEntry(tr("Usual layout"), {Qt::CTRL | Qt::Key_9}), &QAction::triggered, arrangement,
            [arrangement] {
                arrangement->setPanels(Arrangement::usualPanels());
                arrangement->setShares({});
            });
}

void ViewMenu::addThemeEntries() {
    Appearance* appearance = m_workspace->appearance();
    QAction* dark = addEntry(tr("Dark theme"), {Qt::CTRL | Qt::Key_T});
    dark->setCheckable(true);
    connect(dark, &QAction::triggered, appearance, &Appearance::switchShade);
    connect(this, &QMenu::aboutToShow, dark,
            [dark] { dark->setChecked(themeSettings().shade == Shade::Dark); });
    const auto addSize = [&](const QString& text, const QList<QKeySequence>& keys, int steps) {
        connect(addEntry(text, keys), &QAction::triggered, appearance,
                [appearance, steps] { appearance->changeTextSize(steps); });
    };
    addSize(tr("Larger text"), {Qt::CTRL | Qt::Key_Plus, Qt::CTRL | Qt::Key_Equal}, 1);
    addSize(tr("Smaller text"), {Qt::CTRL | Qt::Key_Minus}, -1);
    addSize(tr("Usual text size"), {Qt::CTRL | Qt::Key_0}, 0);
}

void ViewMenu::showAlone(PanelId panel) {
    Arrangement& arrangement = *m_workspace->arrangement();
    if (arrangement.panels().size() > 1)
        m_beforeAlone = arrangement.panels();
    const Arrangement::Panels only{panel};
    arrangement.setPanels(arrangement.panels() == only ? m_beforeAlone : only);
}

} // namespace blockscope
