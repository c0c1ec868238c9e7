#pragma once

#include "gpu/serve/remote/remote_session.h"
#include "widgets/base/background_job.h"

#include <variant>

namespace blockscope {

class RemoteWorker;

/// The one server on another machine that all of a window's channels share, so that a user holds one GPU and
/// one job at most. No call waits for it.
class RemoteGpu : public QObject {
    Q_OBJECT

public:
    enum class Use : std::uint8_t {
        /// It gets the runs on a GPU, and those that this machine cannot compile.
        Window,
        /// It gets every run, and may ask and tell on the terminal.
        CommandLine,
    };
    using Reply = std::variant<protocol::Finished, Problem>;

    explicit RemoteGpu(QObject* parent);
    ~RemoteGpu() override;

    /// In place of any other. It connects only when there is something to do. Throws `Error`.
    void choose(const RemoteOptions& options, Use use = Use::Window);
    /// Runs that are out fail.
    void leave();
    /// Connects, so that `greeted` or `failed` follows.
    void greet();
    void stopGreeting();

    [[nodiscard]] bool takes(const RunRequest& request) const;
    /// False only if it is known that it cannot.
    [[nodiscard]] bool mayCompile(const RunRequest& request) const;
    /// `deliver` and `onProgress` are called later, unless `context` has gone. To stop the source cancels the
    /// run.
    [[nodiscard]] std::stop_source submit(const protocol::Run& run, QObject* context,
                                          std::function<void(Reply&)> deliver,
                                          const ProgressNotice& onProgress);

    [[nodiscard]] bool isChosen() const { return m_worker != nullptr; }
    [[nodiscard]] bool isGreeting() const { return m_greeting.has_value(); }
    [[nodiscard]] const RemoteOptions& options() const { return m_options; }
    [[nodiscard]] QString name() const;
    [[nodiscard]] LinkState state() const { return m_state; }
    /// See `RemoteSession::Listener`.
    [[nodiscard]] const QString& words() const { return m_words; }
    /// The last from this server.
    [[nodiscard]] const std::optional<protocol::Hello>& hello() const { return m_hello; }
    /// What last went wrong with the server or the way to it, until it is tried again.
    [[nodiscard]] const std::optional<Problem>& trouble() const { return m_trouble; }

signals:
    void changed();
    /// At each new server, which on a cluster may have another GPU than the last.
    void greeted(const blockscope::GpuStatus& gpu);
    /// `greet` did not get through.
    void failed(const blockscope::Problem& problem);

private:
    /// From any thread.
    void post(std::function<void()> call);
    void takeState(LinkState state, const std::string& words, const std::optional<protocol::Hello>& hello);
    [[nodiscard]] std::stop_source addJob(std::optional<protocol::Run> run,
                                          std::function<void(Reply&)> deliver,
                                          ProgressNotice onProgress = {});

    RemoteOptions m_options;
    Use m_use = Use::Window;
    LinkState m_state = LinkState::Closed;
    QString m_words;
    std::optional<protocol::Hello> m_hello;
    std::optional<Problem> m_trouble;
    std::optional<std::stop_source> m_greeting;
    int m_greetings = 0;
    /// Tells the present worker's news from that of earlier ones.
    int m_generation = 0;
    std::vector<std::unique_ptr<RemoteWorker>> m_retired;
    std::unique_ptr<RemoteWorker> m_worker;
};

} // namespace blockscope
