#include "app/gui/window/main_window.h"

#include "app/gui/common/action_button.h"
#include "app/gui/common/problem_banner.h"
#include "app/gui/editor/edit_dialogs.h"
#include "app/gui/editor/editor_panel.h"
#include "app/gui/export/export_menu.h"
#include "app/gui/window/file_opener.h"
#include "app/gui/window/lesson_menu.h"
#include "app/gui/window/recent_menu.h"
#include "app/gui/window/run_commands.h"
#include "app/gui/window/view_menu.h"
#include "app/session/editor/source_edits.h"
#include "app/session/remote/remote_control.h"
#include "app/session/settings/appearance.h"
#include "app/session/workspace/presentation.h"
#include "app/session/workspace/workspace.h"

#include <QBoxLayout>
#include <QCloseEvent>
#include <QScreen>

namespace blockscope {

QWidget* makeMainWindow(Workspace* workspace) {
    return new MainWindow(workspace);
}

MainWindow::MainWindow(Workspace* workspace, QWidget* parent) : QWidget(parent) {
    auto* opener = new FileOpener(this);
    auto* recent = new RecentMenu(workspace->recentFiles(), this);
    m_parts = {.workspace = workspace,
               .runs = new RunCommands(workspace, this),
               .open = addCommand(this, tr("Open your program"), {Qt::CTRL | Qt::Key_O},
                                  tr("A .cu file with main(), a scenario.toml, a lesson or a trace. You can "
                                     "also drop it on the window")),
               .recent = recent,
               .view = new ViewMenu(workspace, this),
               .lesson = new LessonMenu(workspace, this),
               .exports = new ExportMenu(workspace, makeMainWindow, this)};
    (new QVBoxLayout(this))->setContentsMargins({});
    setWindowTitle("Blockscope");
    setMinimumSize(smallestPictureSize(View::Window));
    makePage();

    connect(m_parts.open, &QAction::triggered, opener, &FileOpener::askForFiles);
    connect(opener, &FileOpener::chosen, workspace, &Workspace::openFiles);
    connect(m_parts.exports, &ExportMenu::failed, workspace, &Workspace::report);
    connect(recent, &RecentMenu::chosen, workspace, &Workspace::openFiles);
    connect(workspace->appearance(), &Appearance::changed, this, &MainWindow::requestPage);
    connect(workspace->presentation(), &Presentation::switched, this, &MainWindow::switchPresentation);
    connect(workspace->queue(), &RunQueue::arrived, this, [this] { m_page->banner()->hide(); });
    connect(workspace, &Workspace::failed, this, &MainWindow::report);
}

void MainWindow::report(const Problem& problem) {
    const auto* editor = m_page->findChild<EditorPanel*>();
    if (editor && editor->isVisible() && m_parts.workspace->edits()->showsInEditor(problem))
        m_page->banner()->hide();
    else
        m_page->banner()->showProblem(problem, m_parts.workspace->remote()->remediesFor(problem));
}

void MainWindow::requestPage() {
    if (!std::exchange(m_awaitsPage, true))
        QMetaObject::invokeMethod(this, &MainWindow::makePage, Qt::QueuedConnection);
}

void MainWindow::makePage() {
    m_awaitsPage = false;
    const std::optional<Problem> problem = m_page ? m_page->banner()->problem() : std::nullopt;
    delete m_page;
    m_page = new Page(m_parts);
    layout()->addWidget(m_page);
    m_page->show();
    if (problem)
        report(*problem);
}

void MainWindow::switchPresentation(bool on) {
    if (on) {
        m_placeBeforePresenting = saveGeometry();
        // For a display with no window manager, where the state alone changes nothing.
        setGeometry(screen()->geometry());
        showFullScreen();
    } else {
        setWindowState(windowState() & ~Qt::WindowFullScreen);
        restoreGeometry(m_placeBeforePresenting);
    }
    m_parts.workspace->appearance()->fitPresentation(on ? std::optional(size()) : std::nullopt);
    requestPage();
}

void MainWindow::resizeEvent(QResizeEvent* /*event*/) {
    if (m_parts.workspace->presentation()->isOn())
        m_parts.workspace->appearance()->fitPresentation(size());
}

void MainWindow::keyPressEvent(QKeyEvent* event) {
    // Not a shortcut, so that a view can drop its pick first.
    if (event->matches(QKeySequence::Cancel) && m_parts.workspace->presentation()->isOn())
        m_parts.workspace->presentation()->stop();
    else
        event->ignore();
}

void MainWindow::closeEvent(QCloseEvent* event) {
    event->setAccepted(m_parts.workspace->edits()->mayClose(EditDialogs(this)) &&
                       m_parts.lesson->mayReplace());
}

} // namespace blockscope
