#pragma once

#include "app/session/lesson/lesson.h"
#include <QElapsedTimer>
#include <chrono>

namespace blockscope {

class ViewRestorer;
class Workspace;

/// Walks a class through the open lesson, or through whatever is visible if there is none. Each result stays
/// hidden until it is revealed.
class Presentation : public QObject {
    Q_OBJECT

public:
    explicit Presentation(Workspace* workspace);

    [[nodiscard]] bool isOn() const { return m_layoutBefore.has_value(); }
    /// The step that was asked for last; empty if none was, or the lesson no longer has it.
    [[nodiscard]] std::optional<std::size_t> place() const;
    /// The step whose run is visible. Null once the user has gone to another scenario or variant.
    [[nodiscard]] const LessonStep* shownStep() const;

    /// Since `start`.
    [[nodiscard]] std::chrono::minutes timeSpent() const;

    /// At `place()`, or at the first step.
    void start();
    /// The layout from before comes back, and the run stays.
    void stop();
    /// Outside a presentation too, where nothing is hidden and the next run stands in for a title or a
    /// summary.
    void goTo(std::size_t step, bool revealed = false);
    /// Reveals the result, or else goes to the next step.
    void next();
    /// To the step before, revealed.
    void previous();
    void setRevealed(bool revealed);

signals:
    void switched(bool on);
    /// The place, the visible step or its words.
    void changed();

private:
    struct Layout {
        Arrangement::Panels panels;
        Arrangement::Shares shares;
        bool showsSidebar = true;
    };

    [[nodiscard]] const std::vector<LessonStep>& steps() const;
    void showStep(bool shown);
    /// The usual shares leave too little room for a line of code at a presentation's text size.
    void widenCode();
    void followRun();

    Workspace* m_workspace;
    ViewRestorer* m_restorer;
    std::optional<Layout> m_layoutBefore;
    std::optional<std::size_t> m_place;
    std::optional<std::size_t> m_shown;
    QElapsedTimer m_sinceStart;
    bool m_awaitsStep = false;
    bool m_arrivesRevealed = false;
    /// The scenario and the visible variant.
    std::pair<std::string, std::string> m_subject;
};

} // namespace blockscope
