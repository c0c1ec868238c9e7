#pragma once

#include "app/session/lesson/lesson.h"

namespace blockscope {

class Workspace;

/// What `workspace` shows now. Empty until it shows the run that was asked for.
[[nodiscard]] std::optional<SavedView> captureView(const Workspace& workspace);

/// Only how `workspace` looks at the visible run, which it must have: no request, second run or trials.
[[nodiscard]] SavedView captureViewing(const Workspace& workspace);

/// Brings a saved view back. Nothing changes until its run has arrived, and then everything does at once.
class ViewRestorer : public QObject {
    Q_OBJECT

public:
    ViewRestorer(Workspace* workspace, QObject* parent);

    /// A view of the run that the last one was of looks at that very run: a GPU would not repeat it.
    void restore(const SavedView& view);
    /// Takes only the selection, zoom and moment of `view`, for the run that has just arrived. It runs
    /// nothing.
    void pickInNewest(const SavedView& view);
    /// Leaves the run that is under way to arrive as any other does.
    void forget() { m_awaited.reset(); }

signals:
    /// With `shown` false the run has failed, or the user has asked for another, and the view was given up.
    void finished(bool shown);

private:
    void giveUp();
    void takeRun();
    /// The second needs the run that the first has asked the selection for.
    void pickRun(const SavedView& view);
    void pickWithinRun(const SavedView& view);
    void arrange(const SavedView& view, bool isNewRun);

    Workspace* m_workspace;
    std::optional<SavedView> m_awaited;
    /// What the visible run was made from, if a view asked for it.
    std::optional<RunRequest> m_restored;
    bool m_isStarting = false;
};

} // namespace blockscope
