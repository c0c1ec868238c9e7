#include "app/session/lesson/lesson.h"

#include "gpu/run/run_inputs.h"
#include "widgets/model/run_wording.h"

#include <algorithm>

namespace blockscope {

TextSlide::Words slideWordsOf(const LessonStep& step) {
    TextSlide::Words words{qtText(step.title), qtText(step.caption), {}, step.kind == StepKind::Title};
    std::ranges::transform(step.points, std::back_inserter(words.points), qtText);
    return words;
}

std::vector<std::string> programsOf(const Lesson& lesson) {
    std::set<std::string> programs;
    for (const LessonStep& step : lesson.steps)
        for (const RunRequest& request : {step.view.request, step.view.compared.value_or(RunRequest())})
            if (request.isProgram())
                programs.insert(request.target);
    return {programs.begin(), programs.end()};
}

void addInputsOf(const Lesson& lesson, RunInputs& inputs) {
    for (const LessonStep& step : lesson.steps) {
        if (step.hasRun())
            inputs.add(step.view.request);
        if (step.view.compared)
            inputs.add(*step.view.compared);
    }
}

} // namespace blockscope
