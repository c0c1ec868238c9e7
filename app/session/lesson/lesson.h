#pragma once

#include "app/session/trials/trials.h"
#include "gpu/analysis/explain/moment.h"
#include "widgets/header/text_slide.h"
#include "widgets/model/arrangement.h"
#include "widgets/model/focus.h"
#include "widgets/model/framing.h"

namespace blockscope {

class RunInputs;

/// What to run and how to look at it. What is left empty is chosen as for a run that was just opened.
struct SavedView {
    RunRequest request;
    std::optional<RunRequest> compared;
    std::optional<TrialPlan> trials;
    Arrangement::Panels panels = Arrangement::fourPanels();
    Arrangement::Shares shares;
    /// What a comparisin views where it has no room for all `panels`.
    std::optional<PanelId> comparePage;

    /// Index into `Analysis::findings`.
    std::optional<std::size_t> finding;
    /// These two are for a program.
    bool allLaunches = false;
    std::optional<LaunchRange> launches;
    std::optional<std::string> buffer;
    /// How many buffers before it have the same name.
    std::size_t bufferOccurrence = 0;
    /// Whose copy, if the buffer is shared.
    std::optional<LaunchBlock> copy;
    std::optional<CellType> type;
    std::size_t rowWidth = 0;
    std::optional<HeatmapMode> mode;
    std::optional<std::size_t> cell;
    std::optional<Moment> moment;
    Focus focus;
    Framing framing;

    bool operator==(const SavedView&) const = default;
};

enum class StepKind : std::uint8_t { Run, Title, Summary };
template <>
struct EnumNames<StepKind> {
    static constexpr std::array kNames{"run", "title", "summary"};
};

struct LessonStep {
    /// The run's own if empty.
    std::string title;
    /// Stands in for the caption while the result is hidden.
    std::string question;
    std::string caption;
    /// The class predicts the result before it is shown.
    bool hidden = true;
    /// The sliders are visible.
    bool controls = false;
    /// The time that the author plans for it.
    std::uint32_t minutes = 0;
    /// Unused in a title or a summary.
    SavedView view;
    /// For the lecturer alone.
    std::string notes;
    StepKind kind = StepKind::Run;
    /// The list of a title or a summary.
    std::vector<std::string> points;

    [[nodiscard]] bool hasRun() const { return kind == StepKind::Run; }

    bool operator==(const LessonStep&) const = default;
};

struct Lesson {
    std::string title;
    std::vector<LessonStep> steps;

    bool operator==(const Lesson&) const = default;
};

/// Of a title or a summary.
[[nodiscard]] TextSlide::Words slideWordsOf(const LessonStep& step);

/// The targets of all steps that are whole programs, each once.
[[nodiscard]] std::vector<std::string> programsOf(const Lesson& lesson);

/// Adds the files that its steps read.
void addInputsOf(const Lesson& lesson, RunInputs& inputs);

} // namespace blockscope
