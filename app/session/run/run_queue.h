#pragma once

#include "app/session/run/server_link.h"
#include "widgets/model/analyzed_run.h"

#include <QElapsedTimer>
#include <QTimer>

class QTemporaryDir;

namespace blockscope {

class RunChannel;
class RunsAhead;
class SimulatedPreviews;
struct OpenedTrace;

/// How a request treats the run that is under way.
enum class Pace : std::uint8_t {
    /// Cancels it.
    AtOnce,
    /// One of a stream, as from a slider: lets it finish and be shown, unless the stream comes to rest first.
    Streaming,
};

/// Turns requests into analyzed runs, one at a time. The newest request wins, and its run is the last to
/// arrive.
class RunQueue : public QObject {
    Q_OBJECT

public:
    RunQueue(const ServerCommand& command, QObject* parent);

    /// Starts the server, so that it says which GPU it has.
    void warmUp();
    /// From now on, a run that differs from the last only by a slider is shown as soon as it can be: as a
    /// preview if whole runs are slow, simulated if the GPU is, and without its plain runs. The rest comes
    /// once the slider rests. A new kernel is previewed too. Plain runs do not count as busy.
    void deferSlowWork() { m_defersSlowWork = true; }
    /// A slider's run that `ahead` has is not made again.
    void takeRunsFrom(const RunsAhead* ahead) { m_ahead = ahead; }
    void submit(const RunRequest& request, Pace pace);
    void open(const QString& traceFile);
    /// Shows a live run that was made earlier, in place of any that is under way.
    void show(const std::shared_ptr<const Bytes>& trace);
    /// Fetches detail of `recorded`, as `AnalyzedRun::recorded`, in place of any other replay. It does
    /// nothing while a newer run is on its way.
    void replay(const RunPointer& recorded, const DetailRequest& request);
    void cancelReplay();
    /// Drops what is waiting and what is under way. Nothing more arrives.
    void cancel();

    [[nodiscard]] bool isBusy() const;
    /// True while all that is left to do is to replace the visible preview by the whole run.
    [[nodiscard]] bool showsPreview() const;
    /// True if the next move of a slider gets a preview.
    [[nodiscard]] bool previewsSliders() const { return m_previewing != Previewing::Needless; }
    /// What is being fetched; null if nothing is.
    [[nodiscard]] const DetailRequest* replayed() const { return m_replay ? &m_replay->request : nullptr; }
    /// False while a run that has arrived, or a file, is being analyzed.
    [[nodiscard]] bool awaitsServer() const;
    /// The latest word on the work that the server has; empty before the first.
    [[nodiscard]] const std::optional<RunProgress>& progress() const { return m_progress; }
    [[nodiscard]] qint64 serverProcessId() const;
    /// True if the last run went to another machine.
    [[nodiscard]] bool ranElsewhere() const;

signals:
    void greeted(const blockscope::GpuStatus& gpu);
    void arrived(const blockscope::RunPointer& run);
    /// Follows `arrived` where a file holds a view.
    void broughtView(const blockscope::OpenedTrace& file);
    void failed(const blockscope::Problem& problem);
    void busyChanged(bool busy);
    void fetched(const std::shared_ptr<const blockscope::Detail>& detail);
    /// Of a replay, or of deferred plain runs: the visible run is sound.
    void followUpFailed(const blockscope::Problem& problem);
    void plainRunsSettled();

private:
    enum class Previewing : std::uint8_t {
        /// The last whole run was quick.
        Needless,
        /// It had a long log, so the next move of a slider gets a preview.
        Due,
        /// The run that was sent last is a preview.
        Sent,
        /// The run under way is the whole one of the visible preview.
        Completing,
    };

    struct Replay {
        RunPointer recorded;
        DetailRequest request;
        bool isStarted = false;
        /// Holds the trace, for a server that does not have it.
        std::shared_ptr<QTemporaryDir> folder;
    };

    /// The trace that the server keeps, and how it was made.
    struct KeptTrace {
        std::weak_ptr<const AnalyzedRun> recorded;
        qint64 serverProcessId = 0;
        /// Empty unless this queue's own server made the run.
        std::optional<RunRequest> request;
    };

    void previewInSimulator(const RunRequest& request, Pace pace);
    void receive(protocol::Finished& reply);
    void fail(const Problem& problem);
    void sendWaiting();
    void sendPlainRuns();
    void noteArrival(const AnalyzedRun& run);
    void followWithSimulator(const AnalyzedRun& run);
    void settlePlainRuns(const PlainRuns& count);
    void startReplay();
    void sendReplay(std::optional<std::string> traceFile);
    void advance();
    void cancelCurrent();
    void cancelAll();
    /// `kept` is for the run that comes of it.
    void analyzeInBackground(std::function<Trace()> read, Origin origin, const KeptTrace& kept,
                             const std::shared_ptr<LatePlainRuns>& plain = {});
    void deliver(const RunPointer& run, const KeptTrace& kept, const std::shared_ptr<LatePlainRuns>& plain);

    RunChannel* m_channel;
    BackgroundJob* m_analysis;
    SimulatedPreviews* m_simulated;
    const RunsAhead* m_ahead = nullptr;
    std::optional<RunRequest> m_waiting;
    RunRequest m_sent;
    /// Valid if that was a slider's run.
    QElapsedTimer m_sinceSent;
    std::optional<Replay> m_replay;
    KeptTrace m_kept;
    std::optional<RunProgress> m_progress;
    QTimer m_restTimer;
    bool m_defersSlowWork = false;
    Previewing m_previewing = Previewing::Needless;
    QTimer m_wholeTimer;
    /// For the run that is under way, if it lacks them; and for the one that has arrived.
    std::shared_ptr<LatePlainRuns> m_plainOfSent;
    std::shared_ptr<LatePlainRuns> m_plainOfArrived;
    QTimer m_plainTimer;
    bool m_awaitsPlainRuns = false;
    bool m_wasBusy = false;
};

} // namespace blockscope
