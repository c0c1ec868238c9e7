#pragma once

#include "app/session/run/run_form.h"

#include <future>

namespace blockscope {

/// While a slider goes from stop to stop in the simulator, makes the runs of the two stops beside it, in a
/// server of its own. The simulator is deterministic, so such a run is the one that the move would start.
class RunsAhead : public QObject {
    Q_OBJECT

public:
    /// A run that is made, or under way.
    struct Made {
        RunRequest request;
        bool isPreview = false;
        std::shared_future<RunPointer> result;

        /// Blocks. Null if the run failed or was dropped.
        [[nodiscard]] RunPointer await() const;
    };

    RunsAhead(ServerCommand command, const RunForm* form, RunQueue* visible, QObject* parent);

    [[nodiscard]] std::optional<Made> find(const RunRequest& request) const;
    [[nodiscard]] bool isBusy() const { return m_underWay.has_value(); }
    /// Forgets all runs, and makes no more until a slider moves again.
    void drop();

private:
    struct Move {
        std::string slider;
        int stops = 0;
    };

    void followRequest(const RunRequest& request, Pace pace);
    void foresee();
    void startNext();
    void finish(const RunPointer& run);
    void abandonUnderWay();

    const RunForm* m_form;
    const RunQueue* m_visible;
    /// No child of this, so that nobody who waits for a picture's jobs waits for its jobs.
    std::unique_ptr<RunQueue> m_queue;
    std::vector<Setting> m_sliders;
    std::optional<Move> m_move;
    QElapsedTimer m_sinceMove;
    /// Yet to be started, the likeliest first.
    std::vector<RunRequest> m_wanted;
    std::vector<Made> m_made;
    /// Of the last of `m_made`.
    std::optional<std::promise<RunPointer>> m_underWay;
    QTimer m_afterPicture;
    QTimer m_expiry;
};

} // namespace blockscope
