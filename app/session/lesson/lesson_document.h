#pragma once

#include "app/session/lesson/lesson.h"

namespace blockscope {

/// True for a TOML file, unless it is a scenario's.
[[nodiscard]] bool isLessonFile(const std::string& path);
/// The ids of the lessons inside the program.
[[nodiscard]] QStringList builtInLessons();

/// A lesson as it was last read or written.
struct StoredLesson {
    /// Absolute. Empty for a new lesson and for a built-in one.
    QString file;
    std::string bytes;
    Lesson lesson;

    /// `name` is a built-in lesson's id, or a file. Throws `Error`.
    [[nodiscard]] static StoredLesson load(const QString& name);
};

[[nodiscard]] inline Lesson loadLesson(const QString& name) {
    return StoredLesson::load(name).lesson;
}

/// The lesson that is open, and the file that it belongs in.
class LessonDocument : public QObject {
    Q_OBJECT

public:
    using QObject::QObject;

    [[nodiscard]] const Lesson& lesson() const { return m_lesson; }
    [[nodiscard]] const StoredLesson& stored() const { return m_stored; }
    [[nodiscard]] const QString& file() const { return m_stored.file; }
    [[nodiscard]] bool isModified() const { return m_lesson != m_stored.lesson; }

    void replace(StoredLesson stored);
    void edit(const std::function<void(Lesson&)>& change);

    /// True if `file` is the lesson's own, and something else has changed more than its comments.
    [[nodiscard]] bool wouldOverwriteChanges(const QString& file) const;
    /// Keeps the comments. The file appears whole or not at all. Throws `Error`, also for a file that a step
    /// reads.
    void saveAs(const QString& file);

signals:
    /// It is another lesson now. `changed` follows.
    void replaced();
    void changed();

private:
    /// The file as it is now, if it still holds the lesson that was stored.
    [[nodiscard]] std::optional<StoredLesson> unchangedFile() const;

    Lesson m_lesson;
    StoredLesson m_stored;
};

} // namespace blockscope
