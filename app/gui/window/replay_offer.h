#pragma once

#include <QFrame>

class QLabel;

namespace blockscope {

class DetailFetcher;

/// Asks before a trace file's kernel is replayed, or says why a launch cannot be.
class ReplayOffer : public QFrame {
    Q_OBJECT

public:
    /// It floats where the `BusySign` does.
    ReplayOffer(DetailFetcher* fetcher, QWidget* page);

private:
    void refresh();

    DetailFetcher* m_fetcher;
    QLabel* m_text;
    QWidget* m_replay;
};

} // namespace blockscope
