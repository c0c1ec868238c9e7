#include "app/gui/window/recent_menu.h"

#include "app/session/settings/recent_files.h"

#include <QDir>
#include <QFileInfo>

namespace blockscope {

RecentMenu::RecentMenu(RecentFiles* files, QWidget* parent) : QMenu(tr("Recent"), parent), m_files(files) {
    setObjectName("recentMenu");
    connect(this, &QMenu::aboutToShow, this, &RecentMenu::refill);
}

void RecentMenu::refill() {
    clear();
    for (const QStringList& paths : m_files->entries()) {
        const QFileInfo file(paths.front());
        QString text = tr("%1 in %2").arg(file.fileName(), QDir::toNativeSeparators(file.path()));
        addAction(text.replace('&', "&&"), this, [this, paths] {
            emit chosen(paths);
        })->setEnabled(file.exists());
    }
    if (isEmpty()) {
        addAction(tr("Nothing was opened yet"))->setEnabled(false);
        return;
    }
    addSeparator();
    addAction(tr("Clear this list"), m_files, &RecentFiles::clear);
}

} // namespace blockscope
