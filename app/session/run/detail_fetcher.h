#pragma once

#include "widgets/model/analyzed_run.h"

#include <QObject>

namespace blockscope {

class RunQueue;
class Selection;

/// Has the detail replayed that the selection misses. A trace file's kernels run only once the user has
/// agreed to that.
class DetailFetcher : public QObject {
    Q_OBJECT

public:
    DetailFetcher(Selection* selection, RunQueue* queue, QObject* parent);

    /// Detail is missing and not on its way, and the user has not declined it.
    [[nodiscard]] bool hasOffer() const;
    /// Why the missing detail cannot be fetched; empty if it can.
    [[nodiscard]] QString obstacle() const;
    /// The visible run is a file's, of which nothing has run yet.
    [[nodiscard]] bool needsConsent() const;

    /// Also agrees to all further replays of this run.
    void fetch();
    /// Gives up the replay, or the offer of one, until the next click.
    void decline();

signals:
    void changed();

private:
    void followClick();

    Selection* m_selection;
    RunQueue* m_queue;
    std::weak_ptr<const AnalyzedRun> m_agreed;
    bool m_isOffered = false;
};

} // namespace blockscope
