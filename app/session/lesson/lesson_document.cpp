#include "app/session/lesson/lesson_document.h"

#include "app/session/lesson/lesson_file.h"
#include "gpu/platform/whole_file.h"
#include "gpu/scenario/scenario_folder.h"

#include <QDir>

namespace blockscope {

constexpr std::uint64_t kLargestLessonBytes = 16 * kMiB;

bool isLessonFile(const std::string& path) {
    const QFileInfo file(QString::fromStdString(path));
    return file.suffix().toLower() == "toml" && !isScenarioFile(path);
}

QStringList builtInLessons() {
    QStringList ids;
    for (const QFileInfo& file : QDir(":/lessons").entryInfoList())
        ids << file.baseName();
    return ids;
}

Lesson loadLesson(const QString& name) {
    QFile builtIn(":/lessons/" + name + ".toml");
    const bool isBuiltIn = builtInLessons().contains(name) && builtIn.open(QIODevice::ReadOnly);
    return lessonFromText(isBuiltIn ? builtIn.readAll().toStdString()
                                    : readFileUpTo(name.toStdString(), kLargestLessonBytes),
                          name.toStdString());
}

void LessonDocument::replace(Lesson lesson, const QString& file) {
    m_lesson = std::move(lesson);
    m_saved = m_lesson;
    m_file = file;
    emit replaced();
    emit changed();
}

void LessonDocument::edit(const std::function<void(Lesson&)>& change) {
    change(m_lesson);
    emit changed();
}

void LessonDocument::saveAs(const QString& file) {
    writeWholeFile(file.toStdString(), lessonText(m_lesson, file.toStdString()));
    m_saved = m_lesson;
    m_file = file;
    emit changed();
}

} // namespace blockscope
