#pragma once

#include "app/session/run/remote_gpu.h"

namespace blockscope {

class RunForm;
class RunQueue;

/// What the user can do about a GPU server, and which machine's GPU the form therefore plans for.
class RemoteControl : public QObject {
    Q_OBJECT

public:
    RemoteControl(RemoteGpu* server, RunForm* form, RunQueue* queue, QObject* parent);

    [[nodiscard]] RemoteGpu* server() const { return m_server; }
    /// Those of `--send`.
    [[nodiscard]] const std::vector<std::string>& sentPaths() const { return m_options.extraPaths; }

    /// Before the first run, which waits for the server if it may use a GPU. Throws `Error`.
    void startWith(const RemoteOptions& options, RemoteGpu::Use use = RemoteGpu::Use::Window);
    /// The window stays in use meanwhile, and changes to the server's GPU once it has it. Throws `Error`.
    void connectTo(const RemoteAddress& address);
    void leave();
    void useSimulator();
    /// Gives up a first run that waits for the server.
    void cancel();
    void askForServer() { emit wantsServer(); }

    /// A run cannot be planned before the server has answered.
    [[nodiscard]] bool isAwaited() const;
    /// What was asked for needs the server, so that the simulator is a way out.
    [[nodiscard]] bool dependsOnServer() const;
    /// None unless the problem is about the server.
    [[nodiscard]] std::vector<Remedy> remediesFor(const Problem& problem);
    /// A few words on the chosen server, without its name.
    [[nodiscard]] QString statusText() const;
    /// Empty unless a server is on its way.
    [[nodiscard]] QString waitingText() const;

    /// Those that answered, the newest first.
    [[nodiscard]] const std::vector<RemoteAddress>& recent() const { return m_recent; }
    void remember(const RemoteAddress& address);

signals:
    /// Any of the answers above.
    void changed();
    void recentChanged();
    void failed(const blockscope::Problem& problem);
    /// Choosing a server takes a dialog, and so a widget.
    void wantsServer();

private:
    void tryAgain();
    void takeServersGpu(const GpuStatus& gpu);
    [[nodiscard]] bool plansForGpu() const;

    RemoteGpu* m_server;
    RunForm* m_form;
    RunQueue* m_queue;
    /// Apart from the address, they hold for every server of this window.
    RemoteOptions m_options;
    std::optional<GpuStatus> m_ownGpu;
    std::vector<RemoteAddress> m_recent;
    QString m_lastCause;
    bool m_switchesOnArrival = false;
};

} // namespace blockscope
