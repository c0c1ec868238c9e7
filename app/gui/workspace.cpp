#include "app/gui/workspace.h"

namespace blockscope {

bool isTraceFile(const std::string& target) {
    return target.ends_with(".bstrace");
}

Workspace::Workspace(const ServerCommand& server, QObject* parent)
    : QObject(parent), m_form(new RunForm(this)), m_queue(new RunQueue(server, this)),
      m_selection(new Selection(this)) {
    connect(m_form, &RunForm::wantsRun, m_queue, &RunQueue::submit);
    connect(m_form, &RunForm::needsGpuStatus, m_queue, &RunQueue::warmUp);
    connect(m_form, &RunForm::failed, this, &Workspace::failed);
    connect(m_queue, &RunQueue::greeted, m_form, &RunForm::setGpu);
    connect(m_queue, &RunQueue::arrived, m_selection, &Selection::setRun);
    connect(m_queue, &RunQueue::failed, this, &Workspace::failed);
}

void Workspace::start(const RunRequest& request) {
    if (isTraceFile(request.target))
        m_queue->open(QString::fromStdString(request.target));
    else
        m_form->start(request);
}

} // namespace blockscope
