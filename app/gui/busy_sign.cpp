#include "app/gui/busy_sign.h"

#include "app/gui/workspace.h"
#include "widgets/labels.h"

#include <QBoxLayout>
#include <QFileInfo>
#include <QProgressBar>

namespace blockscope {

BusySign::BusySign(Workspace* workspace, QWidget* parent)
    : QWidget(parent), m_workspace(workspace), m_text(plainLabel({}, Theme::strongFont(), theme().accent)) {
    setObjectName("busy");
    m_text->setObjectName("busyText");
    m_text->setMinimumWidth(70);
    auto* motion = new QProgressBar;
    motion->setRange(0, 0);
    motion->setTextVisible(false);
    motion->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    motion->setFixedHeight(3);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 6, 0);
    column->setSpacing(0);
    column->addWidget(m_text, 1);
    column->addWidget(motion);
    setFixedHeight(28);
    QSizePolicy keepsRoom = sizePolicy();
    keepsRoom.setRetainSizeWhenHidden(true);
    setSizePolicy(keepsRoom);
    hide();

    m_tick.callOnTimeout(this, &BusySign::refresh);
    connect(workspace->queue(), &RunQueue::busyChanged, this, &BusySign::followWork);
    connect(workspace->selection()->job(), &BackgroundJob::becameBusy, this, &BusySign::followWork);
    connect(workspace->selection()->job(), &BackgroundJob::becameIdle, this, &BusySign::followWork);
    connect(workspace->form(), &RunForm::wantsRun, this, [this] { m_waited.start(); });
}

void BusySign::followWork() {
    if (!m_workspace->isBusy()) {
        m_tick.stop();
        m_text->clear();
        hide();
    } else if (!m_tick.isActive()) {
        m_tick.start(200);
        m_waited.start();
    }
}

void BusySign::refresh() {
    QString text = tr("Running...");
    if (!m_workspace->queue()->awaitsServer())
        text = tr("Analyzing...");
    else if (const OpenedProgram* program = m_workspace->form()->program())
        text = tr("Compiling and running %1...")
                   .arg(QFileInfo(QString::fromStdString(program->target)).fileName());
    if (const qint64 seconds = m_waited.elapsed() / 1000; seconds > 1)
        text += " " + tr("%1 s").arg(seconds);
    m_text->setText(text);
    show();
}

} // namespace blockscope
