#include "gpu/serve/job_queue.h"

namespace blockscope {

void JobQueue::accept(std::string_view line) {
    auto decoded = protocol::decodeClientLine(line);
    const std::scoped_lock lock(m_mutex);
    auto* message = std::get_if<protocol::ClientMessage>(&decoded);
    if (message == nullptr)
        m_jobs.push_back({std::get<protocol::Failed>(std::move(decoded))});
    else if (auto* run = std::get_if<protocol::Run>(message))
        add(std::move(*run));
    else
        cancel(std::get<protocol::Cancel>(*message).id);
    m_changed.notify_one();
}

void JobQueue::add(protocol::Run run) {
    const bool hasFiles = run.files || run.hasSameFiles;
    if (run.files)
        m_lastFiles = std::make_shared<const FileBundle>(std::move(*run.files));
    run.files.reset();
    if (hasFiles && !m_lastFiles)
        m_jobs.push_back({protocol::Failed{run.id, "bad request: 'same_files' follows no 'files'",
                                           "Send the files with the first run."}});
    else
        m_jobs.push_back({std::move(run), hasFiles ? m_lastFiles : nullptr});
}

void JobQueue::cancel(std::optional<protocol::RequestId> id) {
    for (ServerJob& job : m_jobs)
        if (const auto* run = std::get_if<protocol::Run>(&job.work); run != nullptr && (!id || run->id == id))
            job.stop.request_stop();
    if (m_activity.running && !m_activity.cancelled && (!id || m_activity.running == id))
        m_activity.cancelled = ServerActivity::Clock::now();
}

void JobQueue::close(bool cancelsAll) {
    const std::scoped_lock lock(m_mutex);
    m_activity.closed = ServerActivity::Clock::now();
    if (cancelsAll)
        cancel(std::nullopt);
    m_changed.notify_one();
}

std::optional<ServerJob> JobQueue::waitForJob() {
    std::unique_lock lock(m_mutex);
    m_changed.wait(lock, [this] { return m_activity.closed || !m_jobs.empty(); });
    if (m_jobs.empty())
        return std::nullopt;
    if (const auto* run = std::get_if<protocol::Run>(&m_jobs.front().work))
        m_activity.running = run->id;
    return m_jobs.front();
}

void JobQueue::beginReply() {
    const std::scoped_lock lock(m_mutex);
    m_activity = {.isReplying = true, .closed = m_activity.closed};
}

void JobQueue::pop() {
    const std::scoped_lock lock(m_mutex);
    m_jobs.pop_front();
    m_activity = {.closed = m_activity.closed};
}

void JobQueue::noteSignOfLife() {
    const std::scoped_lock lock(m_mutex);
    m_activity.lastSign = ServerActivity::Clock::now();
}

void JobQueue::noteScratchFolder(const std::string& folder) {
    const std::scoped_lock lock(m_mutex);
    m_activity.scratchFolder = folder;
}

void JobQueue::inspect(const std::function<void(const ServerActivity&)>& judge) {
    const std::scoped_lock lock(m_mutex);
    judge(m_activity);
}

} // namespace blockscope
