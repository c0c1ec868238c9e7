#pragma once

#include <QWidget>

namespace blockscope {

class Playback;
class Selection;

/// A figure's last line: the moment, what has just happened, how far the run has come, and the focus.
class MomentStrip : public QWidget {
public:
    /// Without a `playback` it names only the focus.
    MomentStrip(Selection* selection, const Playback* playback, QWidget* parent = nullptr);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    Selection* m_selection;
    const Playback* m_playback;
    QString m_focus;
};

} // namespace blockscope
