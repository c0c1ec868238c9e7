#pragma once

#include <QJsonObject>
#include <QLockFile>
#include <QObject>

#include <functional>

namespace blockscope {

class Workspace;

/// Keeps a workspace's unsaved edits and its unsaved lesson in a file, as they change, so that a crash or a
/// kill loses none. Each window has a file of its own, which is locked while the window lives.
class RecoveryCopy : public QObject {
    Q_OBJECT

public:
    enum class Answer : std::uint8_t { Restore, Discard, Later };
    /// Is given the names of what was not saved.
    using Question = std::function<Answer(const QStringList&)>;

    /// `workspace` must outlive it.
    RecoveryCopy(const QString& folder, Workspace* workspace);

    /// In the user's XDG_STATE_HOME.
    [[nodiscard]] static QString usualFolder();

    /// Asks about each copy that a window which is gone has left.
    void offerAbandoned(const Question& question);
    /// For a window that was closed with every question answered. Otherwise the copy stays.
    void discard();

private:
    /// False if the file cannot be written.
    bool update();
    void restore(const QJsonObject& copy);

    QString m_folder;
    QString m_file;
    QLockFile m_lock;
    Workspace* m_workspace;
    /// What the file holds.
    QJsonObject m_copy;
    bool m_hasFailed = false;
};

} // namespace blockscope
