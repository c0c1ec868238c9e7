#include "app/session/run/server_link.h"

#include "gpu/platform/scratch_folder.h"
#include "gpu/support/error.h"

#include <QCoreApplication>

namespace blockscope {

ServerCommand ServerCommand::besideThisProgram() {
    // All of this process's servers share it, so that a comparison starts from the same files too.
    static const ScratchFolder journal;
    return {QCoreApplication::applicationDirPath() + "/blockscope-cli",
            {"serve", "--flat-traces", "--journal", QString::fromStdString(journal.path())},
            {.journalFolder = journal.path()}};
}

ServerLink::ServerLink(ServerCommand command, QObject* parent)
    : QObject(parent), m_command(std::move(command)) {}

ServerLink::~ServerLink() {
    abandon();
    for (QProcess* process : findChildren<QProcess*>())
        process->waitForFinished();
}

void ServerLink::start() {
    if (m_process)
        return;
    m_decoder = {};
    m_process = new QProcess(this);
    connect(m_process, &QProcess::readyReadStandardOutput, this, &ServerLink::readMessages);
    connect(m_process, &QProcess::finished, this, &ServerLink::reportEnd);
    // Queued, since a start can fail at once, and the caller is not yet ready to hear that.
    connect(
        m_process, &QProcess::errorOccurred, this,
        [this, process = m_process](QProcess::ProcessError error) {
            if (error == QProcess::FailedToStart && process == m_process)
                giveUp({tr("Cannot start %1: %2.").arg(m_command.program, process->errorString()),
                        tr("Build or install blockscope-cli in the same folder as blockscope, then run "
                           "again.")});
        },
        Qt::QueuedConnection);
    m_process->start(m_command.program, m_command.arguments);
}

void ServerLink::send(const protocol::ClientMessage& message) {
    start();
    if (m_process->state() == QProcess::NotRunning)
        return;
    const bool isWaiting = m_process->state() == QProcess::Running && m_process->bytesToWrite() == 0;
    m_process->write(QByteArray::fromStdString(protocol::encode(message)));
    // The event loop would send it only after laying out and painting, which the run can overlap.
    if (isWaiting)
        m_process->waitForBytesWritten(0);
}

void ServerLink::abandon() {
    QProcess* process = std::exchange(m_process, nullptr);
    if (!process)
        return;
    process->disconnect(this);
    if (process->state() == QProcess::NotRunning) {
        process->deleteLater();
        return;
    }
    connect(process, &QProcess::finished, process, &QObject::deleteLater);
    process->kill();
}

void ServerLink::readMessages() {
    const QProcess* const speaker = m_process;
    const QByteArray bytes = m_process->readAllStandardOutput();
    m_decoder.feed({bytes.constData(), static_cast<std::size_t>(bytes.size())});
    // A receiver may replace the server.
    while (m_process == speaker) {
        std::optional<protocol::ServerMessage> message;
        try {
            message = m_decoder.next();
        } catch (const Error& error) {
            giveUp(Problem::of(error));
        }
        if (!message)
            return;
        emit received(*message);
    }
}

void ServerLink::reportEnd() {
    constexpr qsizetype kLastWordsBytes = 300;
    const QString lastWords = QString::fromUtf8(m_process->readAllStandardError().right(kLastWordsBytes));
    const QString how =
        m_process->exitStatus() == QProcess::CrashExit
            ? tr("The process that runs the kernels crashed or was killed.")
            : tr("The process that runs the kernels ended with status %1.").arg(m_process->exitCode());
    giveUp({(how + " " + lastWords).simplified(),
            tr("Run again to start a new one. If it keeps happening, choose smaller settings.")});
}

void ServerLink::giveUp(const Problem& problem) {
    abandon();
    emit lost(problem);
}

} // namespace blockscope
