#include "app/gui/main_window.h"

#include "app/gui/busy_sign.h"
#include "app/gui/export_button.h"
#include "app/gui/file_opener.h"
#include "app/gui/problem_banner.h"
#include "app/gui/sidebar.h"
#include "app/gui/workspace.h"
#include "widgets/details_card.h"
#include "widgets/heatmap_card.h"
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

} // namespace

MainWindow::MainWindow(Workspace* workspace, QWidget* parent) : QWidget(parent) {
    Selection* selection = workspace->selection();
    auto* sidebar = new Sidebar(workspace->form());
    auto* exportButton = new ExportButton(selection);
    auto* header = new RunHeader(selection);
    header->addButton(new BusySign(workspace));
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

    auto* opener = new FileOpener(this);
    connect(sidebar, &Sidebar::wantsFiles, opener, &FileOpener::askForFiles);
    connect(opener, &FileOpener::chosen, workspace, &Workspace::openFiles);
    connect(workspace->queue(), &RunQueue::arrived, banner, &QWidget::hide);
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
