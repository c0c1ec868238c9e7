#include "app/gui/main_window.h"

#include "app/gui/export_button.h"
#include "app/gui/problem_banner.h"
#include "app/gui/sidebar.h"
#include "app/gui/workspace.h"
#include "widgets/details_card.h"
#include "widgets/heatmap_card.h"
#include "widgets/labels.h"
#include "widgets/run_header.h"
#include "widgets/source_card.h"
#include "widgets/timeline_card.h"

#include <QBoxLayout>
#include <QSplitter>

namespace blockscope {
namespace {

QSplitter* split(Qt::Orientation orientation, QWidget* first, int firstShare, QWidget* second) {
    constexpr int kLargerThanAnyScreen = 100;
    auto* splitter = new QSplitter(orientation);
    splitter->setHandleWidth(10);
    splitter->setChildrenCollapsible(false);
    splitter->addWidget(first);
    splitter->addWidget(second);
    splitter->setSizes({firstShare * kLargerThanAnyScreen, (100 - firstShare) * kLargerThanAnyScreen});
    return splitter;
}

QWidget* viewsOf(Selection* selection) {
    return split(Qt::Horizontal,
                 split(Qt::Vertical, new HeatmapCard(selection), 43, new TimelineCard(selection)), 58,
                 split(Qt::Vertical, new SourceCard(selection), 54, new DetailsCard(selection)));
}

/// Appears only when a run takes long enough to be waited for, so that it does not flicker under a slider.
QWidget* busyLabel(RunQueue* queue) {
    QLabel* label = plainLabel(MainWindow::tr("Running..."), Theme::strongFont(), theme().accent);
    label->setObjectName("busy");
    QSizePolicy keepsRoom = label->sizePolicy();
    keepsRoom.setRetainSizeWhenHidden(true);
    label->setSizePolicy(keepsRoom);
    label->setMinimumHeight(28);
    label->hide();
    auto* delay = new QTimer(label);
    delay->setSingleShot(true);
    delay->callOnTimeout(label, &QWidget::show);
    QObject::connect(queue, &RunQueue::busyChanged, label, [label, delay](bool busy) {
        label->hide();
        delay->stop();
        if (busy)
            delay->start(200);
    });
    return label;
}

} // namespace

MainWindow::MainWindow(Workspace* workspace, QWidget* parent) : QWidget(parent) {
    Selection* selection = workspace->selection();
    auto* sidebar = new Sidebar(workspace->form());
    auto* exportButton = new ExportButton(selection);
    auto* header = new RunHeader(selection);
    header->addButton(busyLabel(workspace->queue()));
    header->addButton(exportButton);
    auto* banner = new ProblemBanner;

    auto* page = new QVBoxLayout;
    page->setContentsMargins(16, 12, 14, 14);
    page->setSpacing(10);
    page->addWidget(banner);
    page->addWidget(header);
    page->addWidget(viewsOf(selection), 1);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins({});
    row->setSpacing(0);
    row->addWidget(sidebar);
    row->addLayout(page, 1);
    setWindowTitle("Blockscope");
    setMinimumSize(smallestPictureSize(View::Window));

    connect(selection, &Selection::runChanged, banner, &QWidget::hide);
    connect(exportButton, &ExportButton::failed, banner, &ProblemBanner::showProblem);
    connect(workspace, &Workspace::failed, banner, [banner, selection](Problem problem) {
        if (selection->run())
            problem.nextStep += " " + tr("The picture below is of the last run that worked.");
        banner->showProblem(problem);
    });
    for (const BackgroundJob* job : findChildren<BackgroundJob*>())
        connect(job, &BackgroundJob::failed, banner, &ProblemBanner::showProblem);
}

} // namespace blockscope
