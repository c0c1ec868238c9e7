#include "app/gui/window/page.h"

#include "app/gui/common/action_button.h"
#include "app/gui/common/problem_banner.h"
#include "app/gui/export/export_menu.h"
#include "app/gui/window/busy_sign.h"
#include "app/gui/window/lesson_menu.h"
#include "app/gui/window/presenter_bar.h"
#include "app/gui/window/replay_offer.h"
#include "app/gui/window/run_commands.h"
#include "app/gui/window/sidebar.h"
#include "app/gui/window/stage.h"
#include "app/gui/window/view_menu.h"
#include "app/session/compare/comparison.h"
#include "app/session/workspace/presentation.h"
#include "app/session/workspace/workspace.h"
#include "widgets/base/theme.h"
#include "widgets/header/run_header.h"
#include "widgets/model/arrangement.h"

#include <QBoxLayout>

namespace blockscope {

Page::Page(const WindowParts& parts, QWidget* parent) : QScrollArea(parent), m_banner(new ProblemBanner) {
    const Arrangement* arrangement = parts.workspace->arrangement();
    auto* sidebar = new Sidebar(parts);
    auto* contents = new QWidget;
    auto* column = new QVBoxLayout;
    column->setContentsMargins(scaled(14), scaled(10), scaled(12), scaled(8));
    column->setSpacing(scaled(8));
    column->addWidget(m_banner);
    column->addWidget(headerOf(parts));
    column->addWidget(new Stage(parts.workspace), 1);
    auto* row = new QHBoxLayout(contents);
    row->setContentsMargins({});
    row->setSpacing(0);
    row->addWidget(sidebar);
    row->addLayout(column, 1);
    sidebar->setVisible(arrangement->showsSidebar());
    connect(arrangement, &Arrangement::sidebarChanged, sidebar, &QWidget::setVisible);

    setWidget(contents);
    setWidgetResizable(true);
    setFrameShape(QFrame::NoFrame);
    setFocusPolicy(Qt::NoFocus);
    new BusySign(parts.workspace, parts.runs->cancel(), this);
    new ReplayOffer(parts.workspace->fetcher(), this);
}

RunHeader* Page::headerOf(const WindowParts& parts) {
    Workspace* workspace = parts.workspace;
    auto* header = new RunHeader(workspace->selection());
    if (workspace->presentation()->isOn()) {
        header->addButton(new PresenterBar(workspace, *parts.lesson, header));
        header->addButton(menuButton(parts.view));
        header->addButton(actionButton(parts.lesson->present()));
    } else {
        for (QPushButton* button :
             {actionButton(parts.runs->compare()), actionButton(parts.lesson->present()),
              menuButton(parts.lesson), menuButton(parts.view)})
            header->addButton(button);
        header->addButton(parts.exports->makeButton());
    }

    const auto followComparison = [header, workspace] {
        header->setShowsVerdicts(!workspace->comparison()->isActive() ||
                                 workspace->selection()->isConcealed());
    };
    connect(workspace->comparison(), &Comparison::activeChanged, header, followComparison);
    connect(workspace->presentation(), &Presentation::changed, header, followComparison);
    followComparison();
    return header;
}

} // namespace blockscope
