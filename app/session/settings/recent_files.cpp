#include "app/session/settings/recent_files.h"

#include <QFileInfo>

namespace blockscope {

void RecentFiles::add(const QStringList& paths) {
    constexpr int kMostEntries = 10;
    QStringList entry;
    for (const QString& path : paths)
        entry << QFileInfo(path).absoluteFilePath();
    if (entry.isEmpty() || entry == m_entries.value(0))
        return;
    m_entries.removeIf([&entry](const QStringList& other) { return other.front() == entry.front(); });
    m_entries.prepend(entry);
    m_entries = m_entries.mid(0, kMostEntries);
    emit changed();
}

void RecentFiles::clear() {
    m_entries.clear();
    emit changed();
}

} // namespace blockscope
