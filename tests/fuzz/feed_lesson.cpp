#include "tests/fuzz/feeds.h"

#include "app/session/lesson/lesson_file.h"
#include "app/session/run/kernel_files.h"
#include "tests/harness/temporary_folder.h"

namespace blockscope::fuzz {

bool feedLesson(std::string_view input) {
    static const TemporaryFolder folder;
    const std::string root = std::filesystem::canonical(folder.path());
    const std::string file = root + "/lesson.toml";
    Lesson lesson;
    try {
        lesson = lessonFromText(input, file);
    } catch (const Error&) {
        return false;
    }
    for (const LessonStep& step : lesson.steps)
        for (const RunRequest& request : {step.view.request, step.view.compared.value_or(step.view.request)})
            requireProperty(!namesFiles(request) || (request.target + "/").starts_with(root + "/"),
                            "a step's files are in the lesson's folder");
    const std::string saved = lessonText(lesson, file);
    requireProperty(lessonText(lessonFromText(saved, file), file) == saved,
                    "a lesson comes back as it was saved");
    return true;
}

} // namespace blockscope::fuzz
