#pragma once

#include "gpu/serve/protocol.h"
#include "gpu/serve/remote/remote_options.h"
#include "widgets/base/background_job.h"

#include <QProcess>

namespace blockscope {

class RemoteGpu;

/// A program and its arguments that speak the protocol on standard input and output.
struct ServerCommand {
    QString program;
    QStringList arguments;
    /// The server on another machine that a workspace starts with, if any.
    RemoteOptions remote;
    /// It gets the simulated runs too, as on a command line.
    bool sendsAllRuns = false;
    /// Set by a workspace for its channels, which share it.
    RemoteGpu* sharedGpu = nullptr;

    /// `blockscope-cli serve`, from the folder of the running program.
    [[nodiscard]] static ServerCommand besideThisProgram();
};

/// The pipe to one server process at a time. No call waits for it.
class ServerLink : public QObject {
    Q_OBJECT

public:
    ServerLink(ServerCommand command, QObject* parent);
    ~ServerLink() override;

    /// Does nothing if a server is running.
    void start();
    /// Starts a server if none is running.
    void send(const protocol::ClientMessage& message);
    /// Kills the server. Nothing more is heard from it.
    void abandon();
    /// 0 if no server is running.
    [[nodiscard]] qint64 processId() const { return m_process ? m_process->processId() : 0; }

signals:
    /// The receiver may move from `message`, which can hold a large trace.
    void received(blockscope::protocol::ServerMessage& message);
    /// The server did not start, ended, or sent something that is no message.
    void lost(const blockscope::Problem& problem);

private:
    void readMessages();
    void reportEnd();
    void giveUp(const Problem& problem);

    ServerCommand m_command;
    QProcess* m_process = nullptr;
    protocol::Decoder m_decoder;
};

} // namespace blockscope
