#pragma once

#include <QObject>
#include <QStringList>

namespace blockscope {

/// The programs, scenario folders, traces and lessons that were opened last.
class RecentFiles : public QObject {
    Q_OBJECT

public:
    using QObject::QObject;

    /// The newest first. Each has absolute paths, and several only for a program.
    [[nodiscard]] const QList<QStringList>& entries() const { return m_entries; }

    /// An entry with the same first path gives way.
    void add(const QStringList& paths);
    void clear();

signals:
    void changed();

private:
    QList<QStringList> m_entries;
};

} // namespace blockscope
