#pragma once

#include "app/session/lesson/lesson.h"

namespace blockscope {

/// True for a TOML file, unless it is a scenario's.
[[nodiscard]] bool isLessonFile(const std::string& path);
/// The ids of the lessons inside the program.
[[nodiscard]] QStringList builtInLessons();
/// `name` is a built-in lesson's id, or a file. Throws `Error`.
[[nodiscard]] Lesson loadLesson(const QString& name);

/// The lesson that is open, and the file that it belongs in.
class LessonDocument : public QObject {
    Q_OBJECT

public:
    using QObject::QObject;

    [[nodiscard]] const Lesson& lesson() const { return m_lesson; }
    /// Empty for a new lesson and for a built-in one.
    [[nodiscard]] const QString& file() const { return m_file; }
    [[nodiscard]] bool isModified() const { return m_lesson != m_saved; }

    void replace(Lesson lesson, const QString& file);
    void edit(const std::function<void(Lesson&)>& change);
    /// The file appears whole or not at all. Throws `Error`.
    void saveAs(const QString& file);

signals:
    /// It is another lesson now. `changed` follows.
    void replaced();
    void changed();

private:
    Lesson m_lesson;
    Lesson m_saved;
    QString m_file;
};

} // namespace blockscope
