#include "app/session/run/run_queue.h"

#include "app/session/run/run_channel.h"
#include "gpu/trace/trace_file.h"

namespace blockscope {
namespace {

constexpr std::chrono::milliseconds kStreamAtRest{250};

} // namespace

RunQueue::RunQueue(const ServerCommand& command, QObject* parent)
    : QObject(parent), m_channel(new RunChannel(command, this)), m_analysis(new BackgroundJob(this)) {
    m_restTimer.setSingleShot(true);
    connect(m_channel, &RunChannel::greeted, this, &RunQueue::greeted);
    connect(m_channel, &RunChannel::finished, this, [this](protocol::Finished& reply) {
        const auto bytes = std::make_shared<Bytes>(std::move(reply.trace));
        analyzeInBackground([bytes] { return traceFromBytes(std::exchange(*bytes, {})); }, m_origin);
    });
    connect(m_channel, &RunChannel::progressed, this,
            [this](const RunProgress& progress) { m_progress = progress; });
    connect(m_channel, &RunChannel::failed, this, &RunQueue::failed);
    connect(m_channel, &RunChannel::advanced, this, &RunQueue::advance);
    connect(m_analysis, &BackgroundJob::failed, this, &RunQueue::failed);
    connect(m_analysis, &BackgroundJob::becameIdle, this, &RunQueue::advance);
    connect(&m_restTimer, &QTimer::timeout, this, &RunQueue::cancelCurrent);
}

bool RunQueue::isBusy() const {
    return m_waiting || m_channel->isBusy() || m_analysis->isBusy();
}

bool RunQueue::awaitsServer() const {
    return m_waiting || m_channel->awaitsReply();
}

qint64 RunQueue::serverProcessId() const {
    return m_channel->serverProcessId();
}

void RunQueue::warmUp() {
    m_channel->warmUp();
}

void RunQueue::submit(const RunRequest& request, Pace pace) {
    m_waiting = request;
    if (pace == Pace::AtOnce)
        cancelCurrent();
    else
        m_restTimer.start(kStreamAtRest);
    advance();
}

void RunQueue::open(const QString& traceFile) {
    m_waiting.reset();
    cancelCurrent();
    m_analysis->start(
        [path = traceFile.toStdString()](const std::stop_token& stop) {
            TraceWithView file = loadTraceWithView(path);
            return std::pair{analyzeRun(std::move(file.trace), Origin::File, stop), std::move(file.view)};
        },
        [this](const auto& opened) {
            const auto& [run, view] = opened;
            emit arrived(run);
            if (!view.empty())
                emit broughtView(view);
        });
    advance();
}

void RunQueue::show(const std::shared_ptr<const Bytes>& trace) {
    m_waiting.reset();
    cancelCurrent();
    analyzeInBackground([trace] { return traceFromBytes(*trace); }, Origin::Live);
    advance();
}

void RunQueue::cancel() {
    m_waiting.reset();
    cancelCurrent();
    advance();
}

void RunQueue::advance() {
    if (!m_channel->awaitsReply())
        m_progress.reset();
    // The next run waits for the analysis too: a stream of runs could otherwise cancel every analysis.
    if (m_waiting && !m_channel->isBusy() && !m_analysis->isBusy()) {
        m_restTimer.stop();
        const protocol::Run run{.request = *m_waiting, .wantProgress = true};
        m_origin = run.request.recording ? Origin::Shipped : Origin::Live;
        m_waiting.reset();
        m_channel->send(run);
    }
    if (std::exchange(m_wasBusy, isBusy()) != isBusy())
        emit busyChanged(isBusy());
}

void RunQueue::cancelCurrent() {
    m_restTimer.stop();
    m_channel->cancel();
    m_analysis->cancel();
}

void RunQueue::analyzeInBackground(std::function<Trace()> read, Origin origin) {
    m_analysis->start([read = std::move(read),
                       origin](const std::stop_token& stop) { return analyzeRun(read(), origin, stop); },
                      [this](const RunPointer& run) { emit arrived(run); });
}

} // namespace blockscope
