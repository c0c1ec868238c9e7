#include "app/session/run/run_queue.h"

#include "app/session/run/opened_trace.h"
#include "app/session/run/run_channel.h"
#include "app/session/run/runs_ahead.h"
#include "app/session/run/simulated_previews.h"
#include "gpu/device/replay.h"
#include "gpu/platform/whole_file.h"
#include "gpu/trace/event_array.h"
#include "gpu/trace/flat_trace.h"
#include "gpu/trace/trace_file.h"
#include "widgets/model/detail_requests.h"

#include <QJsonDocument>
#include <QJsonObject>
#include <QTemporaryDir>

namespace blockscope {
namespace {

constexpr std::chrono::milliseconds kStreamAtRest{250};
/// A longer log takes more than a frame to make, send and analyze.
constexpr std::size_t kEventsOfAFrame = 50'000;

/// A program may write files, so it is never run twice for one request.
bool followsSlider(const RunRequest& before, RunRequest now) {
    const bool isMoved = now.parameters != before.parameters || now.jitterNs != before.jitterNs ||
                         now.choices != before.choices;
    now.choices = before.choices;
    now.parameters = before.parameters;
    now.jitterNs = before.jitterNs;
    return isMoved && now == before && !now.recording && !now.isProgram();
}

PlainRuns plainRunsIn(const std::string& report) {
    const QJsonValue count = QJsonDocument::fromJson(QByteArray::fromStdString(report))["plain_runs"];
    return {static_cast<std::uint32_t>(count["total"].toInt()),
            static_cast<std::uint32_t>(count["wrong"].toInt()), count["timed_out"].toBool()};
}

} // namespace

RunQueue::RunQueue(const ServerCommand& command, QObject* parent)
    : QObject(parent), m_channel(new RunChannel(command, this)), m_analysis(new BackgroundJob(this)),
      m_simulated(new SimulatedPreviews(command, this)) {
    m_restTimer.setSingleShot(true);
    m_plainTimer.setSingleShot(true);
    m_wholeTimer.setSingleShot(true);
    connect(&m_wholeTimer, &QTimer::timeout, this, [this] {
        m_waiting = m_sent;
        advance();
    });
    connect(&m_plainTimer, &QTimer::timeout, this, &RunQueue::sendPlainRuns);
    connect(m_channel, &RunChannel::greeted, this, &RunQueue::greeted);
    connect(m_channel, &RunChannel::finished, this, &RunQueue::receive);
    connect(m_channel, &RunChannel::progressed, this,
            [this](const RunProgress& progress) { m_progress = progress; });
    connect(m_channel, &RunChannel::failed, this, &RunQueue::fail);
    connect(m_channel, &RunChannel::advanced, this, &RunQueue::advance);
    connect(m_analysis, &BackgroundJob::failed, this, &RunQueue::fail);
    connect(m_analysis, &BackgroundJob::becameIdle, this, &RunQueue::advance);
    connect(&m_restTimer, &QTimer::timeout, this, &RunQueue::cancelCurrent);
    connect(m_simulated, &SimulatedPreviews::arrived, this, [this](const RunPointer& run) {
        // What is being analyzed is then older.
        if (m_waiting)
            m_analysis->cancel();
        emit arrived(run);
    });
}

bool RunQueue::showsPreview() const {
    return m_wholeTimer.isActive() || (m_simulated->isVisible() && !m_simulated->isBusy());
}

bool RunQueue::isBusy() const {
    return m_waiting || m_replay || m_wholeTimer.isActive() || (m_channel->isBusy() && !m_awaitsPlainRuns) ||
           m_analysis->isBusy();
}

bool RunQueue::awaitsServer() const {
    return m_waiting || (m_channel->awaitsReply() && !m_awaitsPlainRuns);
}

qint64 RunQueue::serverProcessId() const {
    return m_channel->serverProcessId();
}

bool RunQueue::ranElsewhere() const {
    return m_channel->wentAway();
}

void RunQueue::warmUp() {
    m_channel->warmUp();
}

void RunQueue::submit(const RunRequest& request, Pace pace) {
    previewInSimulator(request, pace);
    m_waiting = request;
    m_wholeTimer.stop();
    if (pace == Pace::AtOnce || m_replay || m_awaitsPlainRuns || m_previewing == Previewing::Completing)
        cancelCurrent();
    else
        m_restTimer.start(kStreamAtRest);
    advance();
}

void RunQueue::previewInSimulator(const RunRequest& request, Pace pace) {
    const RunRequest& before = m_waiting ? *m_waiting : m_sent;
    if (pace == Pace::AtOnce || request.backend != Backend::Gpu || request.jitterNs != before.jitterNs ||
        !followsSlider(before, request))
        return m_simulated->stop();
    RunRequest simulated = request;
    simulated.isPreview = previewsSliders();
    m_simulated->standInFor(std::move(simulated));
}

void RunQueue::open(const QString& traceFile) {
    cancelAll();
    m_analysis->start([path = traceFile.toStdString()](
                          const std::stop_token& stop) { return OpenedTrace::load(path, stop); },
                      [this](const OpenedTrace& opened) {
                          emit arrived(opened.run);
                          if (!opened.view.empty())
                              emit broughtView(opened);
                      });
    advance();
}

void RunQueue::show(const std::shared_ptr<const Bytes>& trace) {
    cancelAll();
    analyzeInBackground([trace] { return traceFromReply(*trace); }, Origin::Live, {});
    advance();
}

void RunQueue::replay(const RunPointer& recorded, const DetailRequest& request) {
    if (m_replay ? m_replay->request == request : awaitsServer() || m_analysis->isBusy() || showsPreview())
        return;
    cancelCurrent();
    m_replay = {recorded, request};
    advance();
}

void RunQueue::cancelReplay() {
    if (m_replay)
        cancel();
}

void RunQueue::startReplay() {
    m_replay->isStarted = true;
    if (m_kept.recorded.lock() != m_replay->recorded)
        m_kept = {m_replay->recorded};
    if (m_kept.serverProcessId != 0 && m_kept.serverProcessId == serverProcessId())
        return sendReplay(std::nullopt);
    m_kept.serverProcessId = 0;
    m_replay->folder = std::make_shared<QTemporaryDir>();
    m_analysis->start(
        [recorded = m_replay->recorded, folder = m_replay->folder](const std::stop_token& /*stop*/) {
            if (!folder->isValid())
                throw Error("no temporary folder can be made: " + folder->errorString().toStdString(),
                            "Set TMPDIR to a folder that you can write to.");
            std::string path = folder->filePath("run.bstrace").toStdString();
            const Bytes bytes = traceToBytes(recorded->trace);
            writeWholeFile(path, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
            return path;
        },
        [this](std::string path) { sendReplay(std::move(path)); });
}

void RunQueue::sendReplay(std::optional<std::string> traceFile) {
    const RunRequest device = m_kept.request.value_or(RunRequest{
        .backend = Backend::Simulator, .deviceModel = modelForReplays(m_replay->recorded->trace).id});
    m_channel->send({.request = {.backend = device.backend,
                                 .deviceModel = device.deviceModel,
                                 .maxEvents = kMostDetailEvents},
                     .wantProgress = true,
                     .replay = protocol::Replay{m_replay->request, std::move(traceFile)}});
}

void RunQueue::receive(protocol::Finished& reply) {
    if (std::exchange(m_awaitsPlainRuns, false))
        return settlePlainRuns(plainRunsIn(reply.reportJson));
    if (m_sinceSent.isValid() && !m_replay)
        m_simulated->noteGpuTime(std::chrono::milliseconds(m_sinceSent.elapsed()));
    // The simulator has shown a later stop of the slider.
    if (m_waiting && m_simulated->isVisible())
        return;
    const auto bytes = std::make_shared<Bytes>(std::move(reply.trace));
    const auto load = [bytes, remarks = reply.remarks] {
        Trace trace = traceFromReply(std::exchange(*bytes, {}));
        if (trace.program)
            std::ranges::copy(remarks, std::back_inserter(trace.program->remarks));
        return trace;
    };
    if (!m_replay)
        return analyzeInBackground(
            load, m_sent.recording ? Origin::Shipped : Origin::Live,
            m_channel->wentAway() ? KeptTrace() : KeptTrace{{}, serverProcessId(), m_sent}, m_plainOfSent);
    m_kept.serverProcessId = serverProcessId();
    m_analysis->start(
        [bytes, fetched = reply.detail.value_or(Detail())](const std::stop_token& /*stop*/) {
            const Bytes file = std::exchange(*bytes, {});
            auto detail = std::make_shared<Detail>(fetched);
            restoreArrayOf(*detail, file);
            return detail;
        },
        [this](const std::shared_ptr<const Detail>& detail) {
            m_replay.reset();
            emit fetched(detail);
        });
}

void RunQueue::fail(const Problem& problem) {
    const bool followsUp = std::exchange(m_replay, std::nullopt) || std::exchange(m_awaitsPlainRuns, false);
    settlePlainRuns({});
    m_simulated->stop();
    if (followsUp)
        emit followUpFailed(problem);
    else
        emit failed(problem);
}

void RunQueue::cancel() {
    cancelAll();
    advance();
}

void RunQueue::cancelAll() {
    m_waiting.reset();
    m_simulated->stop();
    cancelCurrent();
}

void RunQueue::advance() {
    if (!m_channel->awaitsReply())
        m_progress.reset();
    // The next run waits for the analysis too: a stream of runs could otherwise cancel every analysis.
    if (m_waiting && !m_channel->isBusy() && !m_analysis->isBusy())
        sendWaiting();
    if (m_replay && !m_replay->isStarted && !m_channel->isBusy() && !m_analysis->isBusy())
        startReplay();
    if (std::exchange(m_wasBusy, isBusy()) != isBusy())
        emit busyChanged(isBusy());
}

void RunQueue::sendWaiting() {
    if (!m_waiting)
        return;
    m_restTimer.stop();
    m_plainTimer.stop();
    RunRequest request = std::move(*m_waiting);
    m_waiting.reset();
    const bool follows = m_defersSlowWork && followsSlider(m_sent, request);
    m_sinceSent.invalidate();
    if (follows && request.backend == Backend::Gpu)
        m_sinceSent.start();
    const bool defers = follows && request.backend == Backend::Gpu && request.repeat != 0;
    const bool completes = m_previewing == Previewing::Sent && request == m_sent;
    const bool isNewKernel = m_defersSlowWork && request.backend == Backend::Simulator &&
                             (request.target != m_sent.target || request.edits != m_sent.edits) &&
                             request.isKernelFile();
    const std::optional<RunsAhead::Made> made = follows && m_ahead ? m_ahead->find(request) : std::nullopt;
    m_sent = request;
    if (made ? made->isPreview : !request.moves && (isNewKernel || (follows && previewsSliders())))
        m_previewing = Previewing::Sent;
    else if (previewsSliders())
        m_previewing = completes ? Previewing::Completing : Previewing::Due;
    request.isPreview |= m_previewing == Previewing::Sent;
    m_plainOfSent = defers ? std::make_shared<LatePlainRuns>() : nullptr;
    request.repeat = defers ? 0 : request.repeat;
    m_kept.serverProcessId = 0;
    if (!made)
        return m_channel->send({.request = request, .wantProgress = true, .keepsTrace = true});
    m_analysis->start([made](const std::stop_token& /*stop*/) { return made->await(); },
                      [this](const RunPointer& run) {
                          if (run)
                              deliver(run, {.request = m_sent}, {});
                          else if (!m_waiting)
                              m_waiting = m_sent;
                      });
}

void RunQueue::noteArrival(const AnalyzedRun& run) {
    // The preview of a file of kernels also lacks its count of registers.
    const bool isWhole =
        !m_sent.isKernelFile() &&
        std::ranges::none_of(run.trace.launches, [](const Launch& each) { return each.summary.has_value(); });
    if (m_previewing != Previewing::Sent || isWhole)
        m_previewing = run.trace.events.size() > kEventsOfAFrame ? Previewing::Due : Previewing::Needless;
    else if (!m_waiting)
        m_wholeTimer.start(kStreamAtRest);
}

void RunQueue::followWithSimulator(const AnalyzedRun& run) {
    if (!m_waiting)
        m_simulated->stop();
    if (m_defersSlowWork && m_sent.backend == Backend::Gpu && run.origin == Origin::Live &&
        !run.trace.program)
        m_simulated->prepareFor(run.trace);
}

void RunQueue::sendPlainRuns() {
    if (isBusy())
        return;
    // They need a logged run to repeat, so the server makes one more, and drops the trace that it keeps.
    m_kept.serverProcessId = 0;
    m_awaitsPlainRuns = true;
    m_channel->send({.request = m_sent, .wantTrace = false, .wantReport = true});
}

void RunQueue::settlePlainRuns(const PlainRuns& count) {
    m_plainTimer.stop();
    if (const auto plain = std::exchange(m_plainOfArrived, nullptr)) {
        plain->settle(count);
        emit plainRunsSettled();
    }
}

void RunQueue::cancelCurrent() {
    m_awaitsPlainRuns = false;
    if (m_previewing == Previewing::Completing)
        m_previewing = Previewing::Due;
    m_plainTimer.stop();
    m_wholeTimer.stop();
    // A run that is about to be replaced keeps its header as it is.
    if (!m_waiting)
        settlePlainRuns({});
    m_replay.reset();
    m_restTimer.stop();
    m_channel->cancel();
    m_analysis->cancel();
}

void RunQueue::analyzeInBackground(std::function<Trace()> read, Origin origin, const KeptTrace& kept,
                                   const std::shared_ptr<LatePlainRuns>& plain) {
    m_analysis->start([read = std::move(read), origin, plain](
                          const std::stop_token& stop) { return analyzeRun(read(), origin, stop, plain); },
                      [this, kept, plain](const RunPointer& run) { deliver(run, kept, plain); });
}

void RunQueue::deliver(const RunPointer& run, const KeptTrace& kept,
                       const std::shared_ptr<LatePlainRuns>& plain) {
    m_kept = {run->recorded, kept.serverProcessId, kept.request};
    // The run before may live on, in a comparison.
    if (m_plainOfArrived)
        m_plainOfArrived->settle({});
    m_plainOfArrived = plain;
    // None follow a run that hung or faulted.
    if (std::ranges::count(run->trace.launches, LaunchEnd::Finished, &Launch::end) <
        std::ssize(run->trace.launches))
        settlePlainRuns({});
    else if (plain)
        m_plainTimer.start(kStreamAtRest);
    if (kept.request)
        noteArrival(*run);
    followWithSimulator(*run);
    emit arrived(run);
}

} // namespace blockscope
