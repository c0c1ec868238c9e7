#include "app/session/run/remote_worker.h"

#include "gpu/report/report.h"

namespace blockscope {
namespace {

/// A run that takes the place of a cancelled one comes within this, and keeps its place in a queue.
constexpr std::chrono::duration<double> kWaitForSuccessor{1.5};
constexpr std::chrono::milliseconds kBetweenTending{50};

} // namespace

RemoteWorker::RemoteWorker(const RemoteOptions& options, Prompts prompts, Listener listener)
    : m_session(options, prompts,
                [this, listener = std::move(listener)](LinkState state, const std::string& words) {
                    m_holdsServer =
                        state == LinkState::Ready || (m_holdsServer && state != LinkState::Closed);
                    listener(m_session, words);
                }),
      m_name(m_session.name()), m_idleLimit(options.idleSeconds),
      m_thread([this](const std::stop_token& stop) { work(stop); }) {}

void RemoteWorker::add(Job job) {
    const std::scoped_lock lock(m_mutex);
    m_jobs.push_back(std::move(job));
    m_added.notify_one();
}

void RemoteWorker::retire() {
    m_thread.request_stop();
    failAll({"disconnected from " + m_name + " before the run ended", "Run again."}, false);
}

void RemoteWorker::failAll(const Error& error, bool isServersFault) {
    const std::scoped_lock lock(m_mutex);
    for (Job& job : m_jobs)
        if (job.stop.request_stop())
            job.failed(error, isServersFault);
}

std::optional<RemoteWorker::Job> RemoteWorker::takeJob(const std::stop_token& stop) {
    std::unique_lock lock(m_mutex);
    const auto hasJob = [this] { return !m_jobs.empty(); };
    if (m_session.state() == LinkState::Closed)
        m_added.wait(lock, stop, hasJob);
    else
        m_added.wait_for(lock, stop, kBetweenTending, hasJob);
    return hasJob() ? std::optional(m_jobs.front()) : std::nullopt;
}

void RemoteWorker::perform(const Job& job) {
    const std::stop_token stop = job.stop.get_token();
    try {
        if (stop.stop_requested())
            return;
        if (!job.run)
            m_session.connect(stop);
        job.finished(job.run ? m_session.run(*job.run, stop, job.progressed) : protocol::Finished());
    } catch (const Cancelled&) {
        return;
    } catch (const LinkError& error) {
        // Those behind it would each try the same login, or queue anew, unasked.
        if (m_session.state() == LinkState::Closed)
            failAll(error, true);
        else
            job.failed(error, true);
    } catch (const std::exception& exception) {
        job.failed(asError(exception), false);
    }
}

void RemoteWorker::work(const std::stop_token& stop) {
    auto lastJob = std::chrono::steady_clock::now();
    while (!stop.stop_requested()) {
        if (const std::optional<Job> job = takeJob(stop)) {
            perform(*job);
            lastJob = std::chrono::steady_clock::now();
            const std::scoped_lock lock(m_mutex);
            m_jobs.pop_front();
        } else if (std::chrono::steady_clock::now() - lastJob >
                   (m_holdsServer ? m_idleLimit : kWaitForSuccessor)) {
            m_session.close();
        } else {
            m_session.tend();
        }
    }
    m_session.close();
    m_hasEnded = true;
}

} // namespace blockscope
