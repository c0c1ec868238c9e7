#include "app/gui/window/page.h"

#include "app/gui/common/action_button.h"
#include "app/gui/common/problem_banner.h"
#include "app/gui/window/busy_sign.h"
#include "app/gui/window/help_menu.h"
#include "app/gui/window/lesson_menu.h"
#include "app/gui/window/presenter_bar.h"
#include "app/gui/window/replay_offer.h"
#include "app/gui/window/run_menu.h"
#include "app/gui/window/sidebar.h"
#include "app/gui/window/stage.h"
#include "app/gui/window/view_menu.h"
#include "app/session/compare/comparison.h"
#include "app/session/workspace/presentation.h"
#include "app/session/workspace/workspace.h"
#include "widgets/base/theme.h"
#include "widgets/header/run_header.h"

#include <QBoxLayout>
#include <QMenuBar>

namespace blockscope {

Page::Page(const WindowParts& parts, QWidget* parent)
    : QScrollArea(parent), m_workspace(parts.workspace), m_banner(new ProblemBanner),
      m_column(new QVBoxLayout), m_run(new QWidget) {
    const bool presents = m_workspace->presentation()->isOn();
    auto* contents = new QWidget;
    auto* row = new QHBoxLayout(contents);
    row->setContentsMargins({});
    row->setSpacing(0);
    row->addWidget(new Sidebar(parts, contents));
    row->addLayout(m_column, 1);
    const int margin = scaled(presents ? 6 : 12);
    m_column->setContentsMargins(margin, scaled(presents ? 4 : 10), margin, scaled(presents ? 2 : 6));
    m_column->setSpacing(scaled(presents ? 2 : 8));
    m_column->addWidget(m_banner);

    RunHeader* header = headerOf(parts);
    auto* run = new QVBoxLayout(m_run);
    run->setContentsMargins({});
    run->setSpacing(scaled(presents ? 4 : 8));
    run->addWidget(header);
    run->addWidget(new Stage(m_workspace), 1);
    m_column->addWidget(m_run, 1);
    if (presents) {
        m_column->addWidget(new PresenterBar(parts, header));
    } else {
        m_column->insertWidget(0, makeFirstStepsHint(m_workspace->arrangement(), contents));
        auto* bar = new QMenuBar(contents);
        bar->setNativeMenuBar(false);
        for (QMenu* menu : parts.menus)
            bar->addMenu(menu);
        row->setMenuBar(bar);
    }

    setWidget(contents);
    setWidgetResizable(true);
    setFrameShape(QFrame::NoFrame);
    setFocusPolicy(Qt::NoFocus);
    new BusySign(m_workspace, parts.runs->cancel(), this);
    new ReplayOffer(m_workspace->fetcher(), this);
    connect(m_workspace->presentation(), &Presentation::changed, this, &Page::followStep);
    followStep();
}

RunHeader* Page::headerOf(const WindowParts& parts) {
    Workspace* workspace = parts.workspace;
    const bool presents = workspace->presentation()->isOn();
    auto* header =
        new RunHeader(workspace->selection(), presents ? RunHeader::Form::Slide : RunHeader::Form::Window);
    if (!presents)
        for (QAction* action : {parts.view->details(), parts.runs->compare(), parts.lesson->present()})
            header->addButton(actionButton(action));

    // The sides of a comparison bring their own verdicts, and so do many runs.
    const auto followStage = [header, workspace, presents] {
        const bool showsMany = presents && workspace->arrangement()->shows(PanelId::Outcomes) &&
                               workspace->arrangement()->pictureCount() == 1;
        header->setShowsVerdicts((!workspace->comparison()->isActive() && !showsMany) ||
                                 workspace->selection()->isConcealed());
    };
    connect(workspace->comparison(), &Comparison::activeChanged, header, followStage);
    connect(workspace->presentation(), &Presentation::changed, header, followStage);
    connect(workspace->arrangement(), &Arrangement::panelsChanged, header, followStage);
    followStage();
    return header;
}

void Page::followStep() {
    const Presentation& presentation = *m_workspace->presentation();
    const LessonStep* step = presentation.isOn() ? presentation.shownStep() : nullptr;
    const auto words = step && !step->hasRun() ? std::optional(slideWordsOf(*step)) : std::nullopt;
    if (std::exchange(m_words, words) == words)
        return;
    delete std::exchange(m_slide, words ? new TextSlide(*words) : nullptr);
    if (m_slide)
        m_column->insertWidget(m_column->indexOf(m_run), m_slide, 1);
    m_run->setVisible(!m_slide);
}

} // namespace blockscope
