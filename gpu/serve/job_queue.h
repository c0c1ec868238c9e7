#pragma once

#include "gpu/serve/protocol.h"

#include <chrono>
#include <condition_variable>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <stop_token>

namespace blockscope {

struct ServerJob {
    /// A line that was no request waits its turn too, so that replies keep the order of the lines.
    std::variant<protocol::Run, protocol::Failed> work;
    /// In place of the run's own; null if its paths are the server's.
    std::shared_ptr<const FileBundle> files;
    std::stop_source stop;
};

/// What a server is doing, for the thread that may have to end it.
struct ServerActivity {
    using Clock = std::chrono::steady_clock;

    /// The run that is being made. Its reply has not begun.
    std::optional<protocol::RequestId> running;
    /// When that run was cancelled.
    std::optional<Clock::time_point> cancelled;
    /// Where its client's files are; may be empty.
    std::string scratchFolder;
    bool isReplying = false;
    /// When a byte last came or went, or a run ended.
    Clock::time_point lastSign = Clock::now();
    /// When the input ended.
    std::optional<Clock::time_point> closed;
};

/// Hands jobs from the thread that reads them to the one that runs them.
class JobQueue {
public:
    void accept(std::string_view line);
    /// No more will come.
    void close(bool cancelsAll);

    /// The oldest job, which stays in the queue, and so can be cancelled, until `pop`. Empty at the end.
    [[nodiscard]] std::optional<ServerJob> waitForJob();
    void beginReply();
    void pop();

    void noteSignOfLife();
    void noteScratchFolder(const std::string& folder);
    /// Nothing moves on while `judge` is at work.
    void inspect(const std::function<void(const ServerActivity&)>& judge);

private:
    void add(protocol::Run run);
    void cancel(std::optional<protocol::RequestId> id);

    std::mutex m_mutex;
    std::condition_variable m_changed;
    std::list<ServerJob> m_jobs;
    std::shared_ptr<const FileBundle> m_lastFiles;
    ServerActivity m_activity;
};

} // namespace blockscope
