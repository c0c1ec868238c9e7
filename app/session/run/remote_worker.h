#pragma once

#include "gpu/serve/remote/remote_session.h"

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

namespace blockscope {

/// A `RemoteSession` on a thread of its own. It does jobs in order, and closes the session when none comes.
/// Every callback runs on that thread.
class RemoteWorker {
public:
    struct Job {
        /// Empty only connects.
        std::optional<protocol::Run> run;
        std::stop_source stop;
        /// One of the two is called, unless the job was stopped.
        std::function<void(protocol::Finished)> finished;
        std::function<void(const Error&, bool isServersFault)> failed;
        /// May be empty.
        ProgressNotice progressed;
    };
    using Listener = std::function<void(const RemoteSession&, const std::string& words)>;

    /// Throws `Error` for a bad address.
    RemoteWorker(const RemoteOptions& options, Prompts prompts, Listener listener);
    RemoteWorker(const RemoteWorker&) = delete;
    RemoteWorker& operator=(const RemoteWorker&) = delete;
    /// Waits for the session to close.
    ~RemoteWorker() { retire(); }

    [[nodiscard]] const std::string& name() const { return m_name; }
    void add(Job job);
    /// Fails every job and closes the session, without waiting for that.
    void retire();
    [[nodiscard]] bool hasEnded() const { return m_hasEnded; }

private:
    void work(const std::stop_token& stop);
    [[nodiscard]] std::optional<Job> takeJob(const std::stop_token& stop);
    void perform(const Job& job);
    void failAll(const Error& error, bool isServersFault);

    RemoteSession m_session;
    std::string m_name;
    std::chrono::duration<double> m_idleLimit;
    /// The session has had a server since it was last closed.
    bool m_holdsServer = false;
    std::atomic<bool> m_hasEnded = false;
    std::mutex m_mutex;
    std::condition_variable_any m_added;
    /// The first may be under way.
    std::deque<Job> m_jobs;
    std::jthread m_thread;
};

} // namespace blockscope
