#include "app/gui/workspace.h"

#include "app/gui/source_watcher.h"
#include "gpu/support/error.h"

namespace blockscope {

bool isTraceFile(const std::string& target) {
    return target.ends_with(".bstrace");
}

Workspace::Workspace(const ServerCommand& server, QObject* parent)
    : QObject(parent), m_form(new RunForm(this)), m_queue(new RunQueue(server, this)),
      m_selection(new Selection(this)), m_watcher(new SourceWatcher(this)) {
    connect(m_form, &RunForm::wantsRun, m_queue, &RunQueue::submit);
    connect(m_form, &RunForm::needsGpuStatus, m_queue, &RunQueue::warmUp);
    connect(m_form, &RunForm::failed, this, &Workspace::failed);
    connect(m_queue, &RunQueue::greeted, m_form, &RunForm::setGpu);
    connect(m_queue, &RunQueue::arrived, m_selection, &Selection::setRun);
    connect(m_queue, &RunQueue::failed, this, &Workspace::failed);
    connect(m_selection->job(), &BackgroundJob::failed, this, &Workspace::failed);

    connect(m_form, &RunForm::wantsRun, m_watcher, &SourceWatcher::watch);
    connect(m_form, &RunForm::changed, m_watcher, [this] {
        if (!m_form->program())
            m_watcher->stop();
    });
    connect(m_queue, &RunQueue::arrived, m_watcher, [this](const RunPointer& run) {
        // The paths in a file are somebody else's word, and are never followed.
        if (run->origin == Origin::Live)
            m_watcher->watchToo(run->trace.sources);
    });
    connect(m_watcher, &SourceWatcher::saved, m_form, &RunForm::rerun);
}

void Workspace::start(const RunRequest& request) {
    if (!isTraceFile(request.target)) {
        m_form->start(request);
        return;
    }
    m_form->clearTarget();
    m_queue->open(QString::fromStdString(request.target));
}

void Workspace::openFiles(const QStringList& paths) {
    std::vector<std::string> files;
    for (const QString& path : paths)
        files.push_back(path.toStdString());
    try {
        if (files.size() == 1 && isTraceFile(files.front()))
            start({.target = files.front()});
        else
            m_form->openProgram(OpenedProgram::ofFiles(files));
    } catch (const Error& error) {
        emit failed(Problem::of(error));
    }
}

bool Workspace::isBusy() const {
    return m_queue->isBusy() || m_selection->job()->isBusy();
}

} // namespace blockscope
