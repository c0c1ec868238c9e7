#pragma once

#include <QWidget>

class QHBoxLayout;
class QLabel;

namespace blockscope {

class ChipFlow;
class LaunchChooser;
class Selection;

/// Says what ran, where and with which settings, and gives the two verdicts. For a program it also
/// says how that ended, and offers its launches.
class RunHeader : public QWidget {
    Q_OBJECT

public:
    explicit RunHeader(Selection* selection, QWidget* parent = nullptr);

    /// Puts `button` to the right of the title.
    void addButton(QWidget* button);
    /// For a figure: a line of text names the launch, in place of the chooser. Call it before the first run.
    void showAsFigure() { m_isFigure = true; }

private:
    void refresh();

    Selection* m_selection;
    QHBoxLayout* m_titleRow;
    QLabel* m_title;
    QLabel* m_explanation;
    LaunchChooser* m_launches;
    ChipFlow* m_verdicts;
    QLabel* m_doubts;
    bool m_isFigure = false;
};

} // namespace blockscope
