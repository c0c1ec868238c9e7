#include "app/session/lesson/lesson_document.h"

#include "app/session/lesson/lesson_file.h"
#include "gpu/formats/toml_comments.h"
#include "gpu/platform/text_encoding.h"
#include "gpu/platform/whole_file.h"
#include "gpu/run/run_inputs.h"
#include "gpu/scenario/scenario_folder.h"
#include "gpu/support/error.h"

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

StoredLesson StoredLesson::load(const QString& name) {
    QFile builtIn(":/lessons/" + name + ".toml");
    const bool isBuiltIn = builtInLessons().contains(name) && builtIn.open(QIODevice::ReadOnly);
    std::string bytes =
        isBuiltIn ? builtIn.readAll().toStdString() : readFileUpTo(name.toStdString(), kLargestLessonBytes);
    Lesson lesson = lessonFromText(bytes, name.toStdString());
    return {isBuiltIn ? QString() : QFileInfo(name).absoluteFilePath(), std::move(bytes), std::move(lesson)};
}

void LessonDocument::replace(StoredLesson stored) {
    m_lesson = stored.lesson;
    m_stored = std::move(stored);
    emit replaced();
    emit changed();
}

void LessonDocument::edit(const std::function<void(Lesson&)>& change) {
    change(m_lesson);
    emit changed();
}

std::optional<StoredLesson> LessonDocument::unchangedFile() const try {
    StoredLesson now = StoredLesson::load(m_stored.file);
    const std::string path = m_stored.file.toStdString();
    const bool isSame = now.bytes == m_stored.bytes || now.lesson == lessonFromText(m_stored.bytes, path);
    return isSame ? std::optional(std::move(now)) : std::nullopt;
} catch (const Error&) {
    return std::nullopt;
}

bool LessonDocument::wouldOverwriteChanges(const QString& file) const {
    std::error_code missing;
    return std::filesystem::equivalent(file.toStdString(), m_stored.file.toStdString(), missing) &&
           !unchangedFile();
}

void LessonDocument::saveAs(const QString& file) {
    const std::string path = file.toStdString();
    RunInputs inputs;
    addInputsOf(m_lesson, inputs);
    inputs.requireUntouchedBy("saving the lesson", path);

    const StoredLesson former = unchangedFile().value_or(m_stored);
    std::string text = lessonText(m_lesson, path);
    if (!former.bytes.empty())
        text = withCommentsKept(
            text, {withUnixLineEnds(former.bytes), lessonText(former.lesson, former.file.toStdString())},
            "[[step]]");
    const std::string bytes = encodeSourceLike(text, former.bytes);
    writeWholeFile(path, bytes);
    m_stored = {QFileInfo(file).absoluteFilePath(), bytes, m_lesson};
    emit changed();
}

} // namespace blockscope
