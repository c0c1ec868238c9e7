#include "app/session/workspace/workspace.h"

#include "app/session/compare/comparison.h"
#include "app/session/editor/source_edits.h"
#include "app/session/lesson/lesson_document.h"
#include "app/session/remote/remote_control.h"
#include "app/session/run/compile_ahead.h"
#include "app/session/run/detail_fetcher.h"
#include "app/session/run/kernel_files.h"
#include "app/session/run/opened_trace.h"
#include "app/session/run/runs_ahead.h"
#include "app/session/run/source_watcher.h"
#include "app/session/scheduler/manual_schedule.h"
#include "app/session/settings/appearance.h"
#include "app/session/settings/recent_files.h"
#include "app/session/trials/trials.h"
#include "app/session/workspace/opening_view.h"
#include "app/session/workspace/presentation.h"
#include "app/session/workspace/saved_trace.h"
#include "app/session/workspace/view_restorer.h"
#include "gpu/scenario/scenario_folder.h"
#include "gpu/support/error.h"
#include "widgets/flow/flow_picture.h"
#include "widgets/model/arrangement.h"
#include "widgets/model/playback.h"
#include "widgets/model/run_wording.h"

#include <QFileInfo>

namespace blockscope {
namespace {

ServerCommand withSharedGpu(ServerCommand server, QObject* owner) {
    server.sharedGpu = new RemoteGpu(owner);
    return server;
}

} // namespace

Workspace::Workspace(const ServerCommand& server, QObject* parent)
    : QObject(parent), m_server(withSharedGpu(server, this)), m_form(new RunForm(this)),
      m_queue(new RunQueue(m_server, this)),
      m_remote(new RemoteControl(m_server.sharedGpu, m_form, m_queue, this)),
      m_selection(new Selection(this)), m_fetcher(new DetailFetcher(m_selection, m_queue, this)),
      m_watcher(new SourceWatcher(this)), m_playback(new Playback(m_selection, this)),
      m_edits(new SourceEdits(m_form, m_queue, m_selection, this)),
      m_manual(new ManualSchedule(m_form, m_selection, this)),
      m_trials(new Trials(m_form, m_watcher, m_server, this)),
      m_comparison(new Comparison(m_form, m_selection, m_server, this)), m_arrangement(new Arrangement(this)),
      m_appearance(new Appearance(this)), m_recentFiles(new RecentFiles(this)),
      m_lesson(new LessonDocument(this)) {
    wireRuns();
    wireWatcher();
    wirePanels();
    // After the selection has taken a run, and before a lesson's step has its say.
    m_openingView = new OpeningView(this); // NOLINT(cppcoreguidelines-prefer-member-initializer)
    wireStoredViews();
    // Last, so that it hears of a run after the selection has taken it.
    m_presentation = new Presentation(this); // NOLINT(cppcoreguidelines-prefer-member-initializer)
    m_remote->startWith(server.remote,
                        server.sendsAllRuns ? RemoteGpu::Use::CommandLine : RemoteGpu::Use::Window);
}

void Workspace::wireRuns() {
    connect(m_form, &RunForm::wantsRun, m_queue, &RunQueue::submit);
    connect(m_form, &RunForm::wantsRun, this, &Workspace::remember);
    connect(m_queue, &RunQueue::arrived, m_selection, &Selection::setRun);

    // An export shows only the last picture, and that must be whole.
    if (!m_server.sendsAllRuns) {
        m_queue->deferSlowWork();
        new CompileAhead(m_form, m_queue, this);
        new RunsAhead(m_server, m_form, m_queue, this);
    }
    connect(m_queue, &RunQueue::plainRunsSettled, m_selection, &Selection::plainRunsChanged);

    m_comparison->takeTurnsWith(m_queue);
    // A run that was asked for earlier would take the message away.
    connect(m_form, &RunForm::failed, m_queue, &RunQueue::cancel);
    connect(m_form, &RunForm::failed, this, &Workspace::failRun);
    connect(m_queue, &RunQueue::failed, this, &Workspace::failRun);
    connect(m_queue, &RunQueue::followUpFailed, this, &Workspace::failed);
    connect(m_remote, &RemoteControl::failed, this, &Workspace::failed);
    connect(m_edits, &SourceEdits::failed, this, &Workspace::failed);
    connect(m_trials, &Trials::failed, this, &Workspace::failed);
    connect(m_trials, &Trials::opened, m_queue, &RunQueue::show);
    connect(m_comparison, &Comparison::failed, this, &Workspace::failed);
}

void Workspace::wireWatcher() {
    connect(m_form, &RunForm::wantsRun, m_watcher, &SourceWatcher::watch);
    connect(m_form, &RunForm::changed, m_watcher, [this] {
        if (!m_form->program() && !m_form->isOfKernelFile())
            m_watcher->stop();
    });
    connect(m_form, &RunForm::failed, m_watcher, [this] { m_watcher->watch(m_form->request()); });
    connect(m_queue, &RunQueue::arrived, m_watcher, [this](const RunPointer& run) {
        // The paths in a file are somebody else's word, and are never followed.
        if (run->origin == Origin::Live)
            m_watcher->watchToo(run->trace.sources);
    });
    connect(m_watcher, &SourceWatcher::saved, m_form, &RunForm::rerun);
}

void Workspace::wirePanels() {
    const auto seekBlock = [this] {
        if (m_arrangement->shows(PanelId::Flow) || m_arrangement->shows(PanelId::Warp))
            seekDetailOfOneBlock(*m_selection);
    };
    connect(m_selection, &Selection::runChanged, this, seekBlock);
    connect(m_arrangement, &Arrangement::panelsChanged, this, seekBlock);
    connect(m_trials, &Trials::started, m_arrangement, [this] { m_arrangement->turnTo(PanelId::Outcomes); });
    connect(m_manual, &ManualSchedule::activeChanged, m_arrangement, [this] {
        if (m_manual->isActive()) {
            m_schedulerHidesDetails = m_schedulerHidesDetails || m_arrangement->shows(PanelId::Details);
            m_arrangement->show(PanelId::Scheduler);
        } else if (std::exchange(m_schedulerHidesDetails, false) &&
                   m_arrangement->shows(PanelId::Scheduler)) {
            m_arrangement->show(PanelId::Details);
        } else {
            m_arrangement->setShows(PanelId::Scheduler, false);
        }
    });
}

void Workspace::wireStoredViews() {
    auto* restorer = new ViewRestorer(this, this);
    connect(m_queue, &RunQueue::broughtView, this, [this, restorer](const OpenedTrace& file) {
        if (file.outcomes)
            m_trials->showStored(*file.outcomes);
        // A lesson's step may have chosen another second run.
        if (file.compared && (m_storedView != StoredView::Ignored || !m_comparison->isActive()))
            m_comparison->showStored(file.compared);
        const std::optional<SavedView> view = storedViewOf(file);
        if (!view || m_storedView == StoredView::Ignored)
            return;
        restorer->pickInNewest(*view);
        m_comparison->viewing().page = view->comparePage;
        if (m_storedView == StoredView::Whole) {
            m_arrangement->setPanels(view->panels);
            m_arrangement->setShares(view->shares);
        }
    });
}

void Workspace::start(const RunRequest& request, StoredView storedView) {
    if (storedView != StoredView::Whole)
        m_openingView->skipNextRun();
    if (!isTraceFile(request.target)) {
        m_form->start(request);
        return;
    }
    if (m_trials->isStored())
        m_trials->clear();
    m_traceFile = request.target;
    m_storedView = storedView;
    m_form->clearTarget();
    m_queue->open(qtText(request.target));
    remember(request);
}

void Workspace::openFiles(const QStringList& paths) {
    std::vector<std::string> files;
    for (const QString& path : paths)
        files.push_back(path.toStdString());
    const QFileInfo only(paths.size() == 1 ? paths.front() : QString());
    try {
        if (isTraceFile(only.filePath().toStdString()))
            start({.target = files.front()});
        else if (only.isDir() || isScenarioFile(only.fileName().toStdString()))
            m_form->pickTarget((only.isDir() ? only.absoluteFilePath() : only.absolutePath()).toStdString());
        else if (isLessonFile(only.filePath().toStdString()))
            openLesson(only.filePath());
        else if (only.isFile() && opensAsKernelFile({.target = files.front()}))
            m_form->pickTarget(OpenedProgram::ofRequest({.target = files.front()}).target);
        else
            m_form->openProgram(OpenedProgram::ofFiles(files));
    } catch (const Error& error) {
        failRun(Problem::of(error));
    }
}

void Workspace::paste(const QString& text) {
    m_comparison->stop();
    m_arrangement->setShows(PanelId::Source, true);
    m_arrangement->setShows(Extra::Sidebar, true);
    m_edits->paste(text);
}

void Workspace::cancel() {
    m_trials->cancel();
    if (m_comparison->isBusy())
        m_comparison->stop();
    m_remote->cancel();
    if (m_queue->replayed())
        return m_fetcher->decline();
    if (!m_queue->isBusy())
        return;
    m_queue->cancel();
    failRun({tr("The run was cancelled."), tr("Change a setting, or run again.")});
}

void Workspace::report(const Problem& problem) {
    emit failed(problem);
}

void Workspace::failRun(Problem problem) {
    if (m_selection->run())
        problem.nextStep += " " + tr("The picture below is of the last run that worked.");
    emit failed(problem);
}

void Workspace::remember(const RunRequest& request) {
    if (!namesFiles(request) || isPasted(request))
        return;
    QStringList paths{qtText(request.target)};
    std::ranges::transform(request.program.sources, std::back_inserter(paths), qtText);
    m_recentFiles->add(paths);
}

bool Workspace::isBusy() const {
    return m_queue->isBusy() || m_selection->job()->isBusy() || m_comparison->isBusy() ||
           m_remote->isAwaited();
}

std::optional<RunRequest> Workspace::request() const {
    if (const auto& plan = m_form->plan())
        return plan->request;
    if (m_form->target().empty() && !m_traceFile.empty())
        return RunRequest{.target = m_traceFile};
    return std::nullopt;
}

} // namespace blockscope
