#pragma once

#include "widgets/model/step_index.h"

#include <QElapsedTimer>
#include <QTimer>

namespace blockscope {

class BackgroundJob;
class Selection;

/// Moves the selection's moment: plays, and steps by access, barrier or launch.
class Playback : public QObject {
    Q_OBJECT

public:
    explicit Playback(Selection* selection, QObject* parent);

    [[nodiscard]] Selection* selection() const { return m_selection; }
    /// Null with no run, while a new run is being indexed, and while the result is concealed. Nothing moves
    /// then, but what is asked for during the indexing is done after it.
    [[nodiscard]] const StepIndex* steps() const;
    [[nodiscard]] bool isPlaying() const { return m_timer.isActive(); }
    [[nodiscard]] double speed() const { return m_speed; }
    /// What the buttons step by.
    [[nodiscard]] Stride stride() const { return m_stride; }

    /// From the end, starts over. At a speed of 1 a run takes eight seconds, or 0.8 s a step if that is less.
    void play();
    void pause();
    void setSpeed(double speed);
    void setStride(Stride stride);

    /// All of these pause. Steps go only to what the selection's focus has a part in.
    void stepForward(Stride stride);
    void stepBack(Stride stride);
    /// As `StepIndex::positionOf` counts.
    void seek(std::size_t position);
    void goToStart();
    void goToEnd();

signals:
    /// `steps()`, `isPlaying()`, `speed()` or `stride()`.
    void changed();

private:
    void indexRun();
    void whenIndexed(std::function<void(const StepIndex&)> move);
    void advance();

    Selection* m_selection;
    BackgroundJob* m_job;
    /// What `m_steps` is, or will be, made of.
    RunPointer m_run;
    std::optional<StepIndex> m_steps;
    std::vector<std::function<void(const StepIndex&)>> m_waitingMoves;
    QTimer m_timer;
    QElapsedTimer m_sinceFrame;
    /// While playing; the fraction is the way to the next step.
    double m_position = 0;
    /// What playing picked last. Any other moment is the user's, and pauses.
    std::optional<Moment> m_played;
    double m_speed = 1;
    Stride m_stride = Stride::Access;
};

} // namespace blockscope
