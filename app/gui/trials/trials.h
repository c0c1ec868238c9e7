#pragma once

#include "app/gui/run/run_form.h"
#include "app/gui/trials/kept_traces.h"
#include "gpu/run/trial_series.h"

#include <QDateTime>

namespace blockscope {

class RunChannel;
class SourceWatcher;

/// Many runs of what the form asks for, on a server of their own, which ends when they do.
class Trials : public QObject {
    Q_OBJECT

public:
    Trials(RunForm* form, const SourceWatcher* watcher, const ServerCommand& server, QObject* parent);

    /// Of `series()`.
    [[nodiscard]] std::optional<TrialPlan> plan() const;
    [[nodiscard]] bool isBusy() const { return m_busy; }
    [[nodiscard]] RunForm* form() const { return m_form; }
    /// 0 if none is running.
    [[nodiscard]] qint64 serverProcessId() const;

    /// Empty before the first start.
    [[nodiscard]] const std::optional<TrialSeries>& series() const { return m_series; }
    /// As of the last `changed`.
    [[nodiscard]] const OutcomeHistogram& histogram() const { return m_histogram; }
    /// The form asks for something else now, or the source has changed.
    [[nodiscard]] bool isOutOfDate() const { return m_outOfDate; }
    /// The bar, or the swept value, that the main views show.
    [[nodiscard]] std::optional<std::size_t> shownBar() const;
    [[nodiscard]] std::optional<std::int64_t> shownValue() const;
    /// What came of the last try to open a run; may be empty.
    [[nodiscard]] const QString& notice() const { return m_notice; }

    /// What the card's fields say.
    [[nodiscard]] const TrialPlan& draft() const { return m_draft; }
    void setDraft(const TrialPlan& draft);
    /// The draft if it is a sweep, and else a sweep of the most telling parameter.
    [[nodiscard]] TrialPlan sweepPlan() const;

    /// In place of earlier results. It waits for the form to hear of the GPU.
    void start(const TrialPlan& plan);
    /// What has come in stays.
    void cancel();
    /// Drops the results too.
    void clear();
    /// Shows a logged run with that outcome in the main views.
    void openBar(std::size_t bar);
    /// Sets the swept parameter, and in the simulator a seed that failed there.
    void openValue(std::int64_t value);

signals:
    void started();
    void busyChanged();
    /// Anything that the card shows.
    void changed();
    void failed(const blockscope::Problem& problem);
    /// A trace for `RunQueue::show`.
    void opened(const std::shared_ptr<const blockscope::Bytes>& trace);

private:
    void advance();
    void receive(protocol::Finished& reply);
    void setBusy(bool busy);
    void publish();
    void followForm();
    /// Those that the runs are made from, as far as they are known.
    [[nodiscard]] QStringList sourceFiles() const;
    void noteSourceFiles();
    [[nodiscard]] bool hasSourceChanged() const;
    /// False, with a notice, if the form cannot give that run any more.
    bool askFormFor(const RunRequest& request);

    RunForm* m_form;
    const SourceWatcher* m_watcher;
    RunChannel* m_channel;
    QTimer m_publishTimer;
    TrialPlan m_draft;
    std::optional<TrialPlan> m_postponed;
    std::optional<TrialSeries> m_series;
    OutcomeHistogram m_histogram;
    KeptTraces m_kept;
    /// When each file that the runs are made from had last been saved, when it became known.
    std::map<QString, QDateTime> m_saved;
    std::optional<TrialOutcome> m_keptOnShow;
    QString m_notice;
    bool m_busy = false;
    bool m_outOfDate = false;
};

} // namespace blockscope
