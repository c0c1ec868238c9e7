#pragma once

#include "widgets/scheduler/scheduler_rows.h"

#include <QObject>

namespace blockscope {

class Selection;

/// A manual schedule, as the scheduler panel reads and steers it.
class SchedulerSource : public QObject {
    Q_OBJECT

public:
    /// A move that was not made, and why.
    struct Refusal {
        Move move;
        QString reason;
    };

    using QObject::QObject;

    [[nodiscard]] virtual bool isActive() const = 0;
    /// Why `start` would do nothing; empty if it would work.
    [[nodiscard]] virtual QString obstacleToStart() const = 0;
    [[nodiscard]] virtual Selection* selection() const = 0;
    /// True if the visible run is that of all moves so far.
    [[nodiscard]] virtual bool isUpToDate() const = 0;
    /// Those that were made, or have been sent.
    [[nodiscard]] virtual std::span<const Move> moves() const = 0;
    /// Lasts until the user does something else.
    [[nodiscard]] virtual const std::optional<Refusal>& refusal() const = 0;
    [[nodiscard]] virtual bool canRedo() const = 0;
    /// Kept here because panels come and go.
    [[nodiscard]] virtual SchedulerOutline& outline() = 0;

    /// Switches to the simulator if need be, and `stop` switches back.
    virtual void start() = 0;
    virtual void stop() = 0;
    virtual void make(const Move& move) = 0;
    /// For a move that the visible run rules out.
    virtual void refuse(const Refusal& refusal) = 0;
    virtual void undo() = 0;
    virtual void redo() = 0;
    /// Undoes every move.
    virtual void restart() = 0;

signals:
    /// Anything that the getters say.
    void changed();
};

} // namespace blockscope
