#pragma once

#include "app/session/run/server_link.h"

#include <QPointer>
#include <QTimer>

namespace blockscope {

/// One run at a time to a server and back. It replaces a server that leaves, or that ignores a cancel. A run
/// that is for another machine goes to the `RemoteGpu` instead.
class RunChannel : public QObject {
    Q_OBJECT

public:
    RunChannel(const ServerCommand& command, QObject* parent);
    ~RunChannel() override;

    /// Starts the server, so that it says which GPU it has.
    void warmUp();
    /// Gives the run its id. The channel must not be busy.
    void send(protocol::Run run);
    /// Nothing more is heard of the run that is out.
    void cancel();
    /// Ends its own server at once, and any run with it. The next run starts another.
    void close();

    /// Also true while a cancelled run has yet to stop.
    [[nodiscard]] bool isBusy() const { return m_sent.has_value(); }
    [[nodiscard]] bool awaitsReply() const { return m_sent && !m_sent->cancelled; }
    [[nodiscard]] qint64 serverProcessId() const { return m_link->processId(); }
    /// True if the last run that was sent went to the other machine.
    [[nodiscard]] bool wentAway() const { return m_wentAway; }

signals:
    void greeted(const blockscope::GpuStatus& gpu);
    /// Only for a run that asked for it.
    void progressed(const blockscope::RunProgress& progress);
    /// The receiver may move from `reply`.
    void finished(blockscope::protocol::Finished& reply);
    void failed(const blockscope::Problem& problem);
    /// Follows the others, and anything else after which `isBusy` may have changed.
    void advanced();

private:
    struct SentRun {
        protocol::Run message;
        bool cancelled = false;
        int resends = 0;
        /// Set if it went to the other machine.
        std::optional<std::stop_source> away;
    };

    void receive(protocol::ServerMessage& message);
    void sendAway();
    [[nodiscard]] bool isAway() const { return m_sent && m_sent->away; }
    /// It failed for want of a compiler, and the other machine may have one.
    [[nodiscard]] bool needsOtherCompiler(const protocol::Failed& failure) const;
    void resendAfter(const protocol::Leaving& leaving);
    void loseServer(const Problem& problem);
    /// Ends the run that was sent. False if nobody wants to hear of it.
    bool retire();

    ServerLink* m_link;
    QPointer<RemoteGpu> m_remote;
    protocol::Hello m_hello;
    std::optional<SentRun> m_sent;
    protocol::RequestId m_lastId = 0;
    QTimer m_killTimer;
    bool m_awaitsGreeting = false;
    bool m_wentAway = false;
};

} // namespace blockscope
