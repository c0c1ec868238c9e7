#pragma once

#include "app/session/run/run_form.h"
#include "widgets/scheduler/scheduler_source.h"

namespace blockscope {

/// Lets the user be the simulator's scheduler. The moves are part of the form's request, and each change
/// replays them all, so that only the simulator ever judges a move, and always in the state that it meets.
///
/// Another variant, or an edit of the source, replays the moves as far as they are possible. Another size,
/// device or build starts over, and another target or the GPU ends the game.
class ManualSchedule : public SchedulerSource {
    Q_OBJECT

public:
    ManualSchedule(RunForm* form, Selection* selection, QObject* parent);

    [[nodiscard]] bool isActive() const override { return m_isActive; }
    [[nodiscard]] QString obstacleToStart() const override;
    [[nodiscard]] Selection* selection() const override { return m_selection; }
    [[nodiscard]] bool isUpToDate() const override { return m_isActive && m_isUpToDate; }
    [[nodiscard]] std::span<const Move> moves() const override;
    [[nodiscard]] const std::optional<Refusal>& refusal() const override { return m_refusal; }
    [[nodiscard]] bool canRedo() const override { return !m_undone.empty(); }
    [[nodiscard]] SchedulerOutline& outline() override { return m_outline; }

    void start() override;
    void stop() override;
    void make(const Move& move) override;
    void refuse(const Refusal& refusal) override;
    void undo() override;
    void redo() override;
    void restart() override;

signals:
    void activeChanged();

private:
    void adopt(RunRequest& wanted);
    void followForm();
    void followRun();
    void dropRefusedMove(std::size_t index);
    void markLastMove();
    /// Forgets the moves that a replay did not get to, and what was refused.
    void beginEdit();
    void submit();

    RunForm* m_form;
    Selection* m_selection;
    bool m_isActive = false;
    /// The last request, if it had moves.
    std::optional<RunRequest> m_request;
    bool m_takesRequestAsIs = false;
    bool m_isSubmitting = false;
    bool m_cameFromGpu = false;

    std::vector<Move> m_moves;
    /// So many of them are old: they were made before, or came with the request.
    std::size_t m_oldMoves = 0;
    /// Set if a replay of old moves was refused there. The rest is kept for a return to the old variant.
    std::optional<std::size_t> m_replayedMoves;
    /// The last one comes back first.
    std::vector<Move> m_undone;
    std::optional<Refusal> m_refusal;
    bool m_isUpToDate = false;
    std::weak_ptr<const AnalyzedRun> m_followedRun;
    SchedulerOutline m_outline;
};

} // namespace blockscope
