#pragma once

#include <QObject>

#include <vector>

namespace blockscope {

class Selection;

/// Makes two selections each other's peer, and has both show the same buffer, mode, cell, block, zoom and
/// time, as far as both runs have them. After a new run on either side, `leader` decides. Both need a run.
class SelectionLink : public QObject {
    Q_OBJECT

public:
    SelectionLink(Selection* leader, Selection* follower, QObject* parent);

private:
    using Sync = void (*)(const Selection& from, Selection& to);

    /// Has `signal` of either selection apply `syncs` to the other.
    template <typename Signal>
    void link(Signal signal, const std::vector<Sync>& syncs);
    void align();

    Selection* m_leader;
    Selection* m_follower;
    /// Set while one side is being changed, so that its signals do not come back.
    bool m_isSyncing = false;
};

} // namespace blockscope
