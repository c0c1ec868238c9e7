#include "app/session/workspace/presentation.h"

#include "app/session/lesson/lesson_document.h"
#include "app/session/workspace/view_restorer.h"
#include "app/session/workspace/workspace.h"

namespace blockscope {

Presentation::Presentation(Workspace* workspace) : QObject(workspace), m_workspace(workspace) {
    // Before the restorer, so that a step's own run is still known as such.
    connect(workspace->queue(), &RunQueue::arrived, this, &Presentation::followRun);
    m_restorer = new ViewRestorer(workspace, this); // NOLINT(cppcoreguidelines-prefer-member-initializer)
    connect(m_restorer, &ViewRestorer::finished, this, &Presentation::showStep);
    connect(workspace->lesson(), &LessonDocument::replaced, this, [this] {
        m_restorer->forget();
        m_awaitsStep = false;
        m_place.reset();
        m_shown.reset();
    });
    connect(workspace->lesson(), &LessonDocument::changed, this, &Presentation::changed);
}

const std::vector<LessonStep>& Presentation::steps() const {
    return m_workspace->lesson()->lesson().steps;
}

std::optional<std::size_t> Presentation::place() const {
    return m_place && *m_place < steps().size() ? m_place : std::nullopt;
}

const LessonStep* Presentation::shownStep() const {
    return m_shown && *m_shown < steps().size() ? &steps()[*m_shown] : nullptr;
}

std::chrono::minutes Presentation::timeSpent() const {
    return std::chrono::duration_cast<std::chrono::minutes>(
        std::chrono::milliseconds(isOn() ? m_sinceStart.elapsed() : 0));
}

void Presentation::start() {
    if (isOn())
        return;
    m_sinceStart.start();
    Arrangement& arrangement = *m_workspace->arrangement();
    m_layoutBefore = {arrangement.panels(), arrangement.shares(), arrangement.shows(Extra::Sidebar)};
    arrangement.setShows(Extra::Sidebar, false);
    widenCode();
    setRevealed(false);
    emit switched(true);
    if (!steps().empty())
        goTo(place().value_or(0));
}

void Presentation::stop() {
    const std::optional<Layout> before = std::exchange(m_layoutBefore, std::nullopt);
    if (!before)
        return;
    Arrangement& arrangement = *m_workspace->arrangement();
    arrangement.setPanels(before->panels);
    arrangement.setShares(before->shares);
    arrangement.setShows(Extra::Sidebar, before->showsSidebar);
    setRevealed(true);
    emit switched(false);
}

void Presentation::goTo(std::size_t step, bool revealed) {
    if (step >= steps().size())
        return;
    m_place = step;
    m_awaitsStep = true;
    m_arrivesRevealed = revealed;
    emit changed();
    const auto run = std::ranges::find_if(steps().begin() + static_cast<std::ptrdiff_t>(step), steps().end(),
                                          &LessonStep::hasRun);
    if (steps()[step].hasRun() || (!isOn() && run != steps().end())) {
        m_restorer->restore(run->view);
    } else {
        m_restorer->forget();
        showStep(true);
    }
}

void Presentation::next() {
    // A second press must not skip a question that has not appeared yet.
    if (m_awaitsStep && place() && steps()[*place()].hidden && !m_arrivesRevealed)
        m_arrivesRevealed = true;
    else if (!m_awaitsStep && m_workspace->selection()->isConcealed())
        setRevealed(true);
    else
        goTo(place() ? *place() + 1 : 0);
}

void Presentation::previous() {
    if (const auto step = place(); step && *step > 0)
        goTo(*step - 1, true);
}

void Presentation::setRevealed(bool revealed) {
    m_workspace->selection()->setConcealed(!revealed && isOn());
    emit changed();
}

void Presentation::showStep(bool shown) {
    m_awaitsStep = false;
    m_shown = shown ? m_place : std::nullopt;
    const LessonStep* step = shownStep();
    if (step && isOn()) {
        m_workspace->arrangement()->setShows(Extra::Sidebar, step->controls);
        widenCode();
    }
    setRevealed(!step || !step->hasRun() || !step->hidden || m_arrivesRevealed);
}

void Presentation::widenCode() {
    constexpr int kPictureShare = 46;
    Arrangement& arrangement = *m_workspace->arrangement();
    if (arrangement.shares() == Arrangement::Shares())
        arrangement.setShares({.left = kPictureShare});
}

void Presentation::followRun() {
    const Subject& subject = m_workspace->selection()->newest()->trace.subject;
    const auto before = std::exchange(m_subject, {subject.scenario, subject.variant});
    // The run of the step before may arrive behind a title or a summary.
    const bool isCovered =
        isOn() && shownStep() && !shownStep()->hasRun() && !m_workspace->arrangement()->shows(Extra::Sidebar);
    if (m_awaitsStep || before == m_subject || isCovered)
        return;
    m_shown.reset();
    setRevealed(false);
}

} // namespace blockscope
