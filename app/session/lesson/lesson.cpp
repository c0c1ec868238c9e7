#include "app/session/lesson/lesson.h"

#include <algorithm>

namespace blockscope {

bool namesFiles(const RunRequest& request) {
    return std::ranges::count(builtInScenarios(), request.target, &Scenario::id) == 0;
}

std::vector<std::string> programsOf(const Lesson& lesson) {
    std::set<std::string> programs;
    for (const LessonStep& step : lesson.steps)
        for (const RunRequest& request : {step.view.request, step.view.compared.value_or(RunRequest())})
            if (request.isProgram())
                programs.insert(request.target);
    return {programs.begin(), programs.end()};
}

} // namespace blockscope
