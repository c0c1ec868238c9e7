#include "app/session/workspace/view_restorer.h"

#include "app/session/compare/comparison.h"
#include "app/session/workspace/workspace.h"

#include <QScopedValueRollback>

namespace blockscope {
namespace {

/// A view that was saved on a GPU still opens on a laptop without one.
RunRequest portable(RunRequest request) {
    if (request.backend == Backend::Gpu)
        request.backend.reset();
    return request;
}

void captureBuffer(const Selection& selection, const BufferCopy& copy, SavedView& view) {
    const Trace& trace = selection.run()->trace;
    const LastingName name = LastingName::ofBuffer(trace, copy.buffer);
    view.buffer = name.name;
    view.bufferOccurrence = name.occurrence;
    if (trace.buffer(copy.buffer).space == MemorySpace::Shared)
        view.copy = LaunchBlock{copy.launch, copy.block};
    if (const auto type = selection.preferences().types.find(name);
        type != selection.preferences().types.end())
        view.type = type->second;
    view.rowWidth = selection.rowWidth();
}

SelectionPreferences preferencesOf(const SavedView& view, const AnalyzedRun& whole) {
    SelectionPreferences preferences{.mode = view.mode, .allLaunches = view.allLaunches};
    if (view.finding && *view.finding < whole.analysis.findings.size())
        preferences.finding = whole.analysis.findings[*view.finding];
    if (view.launches && std::max(view.launches->first, view.launches->last) < whole.trace.launches.size())
        preferences.launches = {LastingName::ofLaunch(whole.trace, view.launches->first),
                                LastingName::ofLaunch(whole.trace, view.launches->last)};
    if (!view.buffer)
        return preferences;
    const LastingName name{*view.buffer, view.bufferOccurrence};
    const LaunchBlock owner = view.copy.value_or(LaunchBlock());
    preferences.copy = {name, {.launch = owner.launch, .block = owner.block}};
    if (view.type)
        preferences.types[name] = *view.type;
    preferences.rowWidths[name] = view.rowWidth;
    return preferences;
}

} // namespace

SavedView captureViewing(const Workspace& workspace) {
    const Selection& selection = *workspace.selection();
    SavedView view{.panels = workspace.arrangement()->panels(),
                   .shares = workspace.arrangement()->shares(),
                   .launches = selection.run()->launchRange(),
                   .mode = selection.mode(),
                   .cell = selection.cell(),
                   .moment = selection.moment(),
                   .focus = selection.focus(),
                   .framing = selection.framing()};
    if (workspace.comparison()->isActive())
        view.comparePage = workspace.comparison()->viewing().page;
    if (selection.finding())
        view.finding = selection.findingIndex();
    view.allLaunches = selection.run()->whole().trace.program && !view.launches;
    if (const auto copy = selection.copy())
        captureBuffer(selection, *copy, view);
    return view;
}

std::optional<SavedView> captureView(const Workspace& workspace) {
    const std::optional<RunRequest> request = workspace.request();
    if (!request || !workspace.selection()->run() || workspace.isBusy())
        return std::nullopt;
    SavedView view = captureViewing(workspace);
    view.request = portable(*request);
    if (const auto other = workspace.comparison()->otherRequest())
        view.compared = portable(*other);
    if (workspace.arrangement()->shows(PanelId::Outcomes) && !workspace.trials()->isStored())
        view.trials = workspace.trials()->plan();
    return view;
}

ViewRestorer::ViewRestorer(Workspace* workspace, QObject* parent) : QObject(parent), m_workspace(workspace) {
    connect(workspace->queue(), &RunQueue::arrived, this, &ViewRestorer::takeRun);
    connect(workspace->queue(), &RunQueue::failed, this, &ViewRestorer::giveUp);
    connect(workspace->form(), &RunForm::failed, this, &ViewRestorer::giveUp);
    connect(workspace->form(), &RunForm::changed, this, [this] {
        if (m_awaited && !m_isStarting && m_workspace->form()->target() != m_awaited->request.target &&
            !isTraceFile(m_awaited->request.target))
            giveUp();
    });
}

void ViewRestorer::restore(const SavedView& view) {
    if (m_restored == view.request && !m_workspace->queue()->isBusy()) {
        pickRun(view);
        arrange(view, false);
        emit finished(true);
        return;
    }
    const QScopedValueRollback starting(m_isStarting, true);
    m_restored.reset();
    m_awaited = view;
    m_workspace->start(view.request, StoredView::Ignored);
}

void ViewRestorer::pickInNewest(const SavedView& view) {
    m_restored = view.request;
    pickRun(view);
}

void ViewRestorer::giveUp() {
    m_restored.reset();
    if (std::exchange(m_awaited, std::nullopt))
        emit finished(false);
}

void ViewRestorer::takeRun() {
    m_restored.reset();
    const std::optional<SavedView> view = std::exchange(m_awaited, std::nullopt);
    if (!view)
        return;
    m_restored = view->request;
    pickRun(*view);
    arrange(*view, true);
    emit finished(true);
}

void ViewRestorer::pickRun(const SavedView& view) {
    Selection* selection = m_workspace->selection();
    selection->setPreferences(preferencesOf(view, *selection->newest()));
    if (!selection->job()->isBusy()) {
        pickWithinRun(view);
        return;
    }
    connect(
        selection->job(), &BackgroundJob::becameIdle, this,
        [this, view] {
            if (m_restored == view.request)
                pickWithinRun(view);
        },
        Qt::SingleShotConnection);
}

void ViewRestorer::pickWithinRun(const SavedView& view) {
    Selection& selection = *m_workspace->selection();
    const Trace& trace = selection.run()->trace;
    // The file is somebody's word, and the run may have come out differently.
    if (const auto copy = selection.copy();
        copy && view.cell && *view.cell < trace.buffer(copy->buffer).cellCount())
        selection.pickCell(view.cell);
    selection.pickFocus(view.focus.within(trace));
    std::optional<Moment> moment = view.moment;
    if (moment) {
        const auto fits = [&](EventIndex event) {
            return event < trace.events.size() && trace.events[event].time == moment->time;
        };
        const bool endFits = moment->end == 0 || moment->end == kNoEvent || fits(moment->end - 1);
        if (!endFits || (moment->told != kNoEvent && !fits(moment->told)))
            moment = Moment::at(moment->time);
    }
    selection.pickMoment(moment);
    selection.setFraming(view.framing);
}

void ViewRestorer::arrange(const SavedView& view, bool isNewRun) {
    // What a trace file has brought along stays with it.
    const bool isSameFile = !isNewRun && isTraceFile(view.request.target);
    if (view.compared)
        m_workspace->comparison()->startWith(*view.compared);
    else if (!isSameFile || m_workspace->comparison()->otherRequest())
        m_workspace->comparison()->stop();
    m_workspace->comparison()->viewing() = {.page = view.comparePage};
    Trials& trials = *m_workspace->trials();
    if (!view.trials && !isSameFile)
        trials.clear();
    else if (view.trials && (isNewRun || trials.plan() != view.trials))
        trials.start(*view.trials);
    m_workspace->arrangement()->setPanels(view.panels);
    if (view.focus.line && !view.compared)
        m_workspace->arrangement()->setShows(PanelId::Source, true);
    m_workspace->arrangement()->setShares(view.shares);
}

} // namespace blockscope
