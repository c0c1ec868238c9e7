#pragma once

#include <QWidget>

class QHBoxLayout;
class QLabel;

namespace blockscope {

class ChipFlow;
class Selection;

/// Says what ran, where and with which settings, and gives the two verdicts.
class RunHeader : public QWidget {
    Q_OBJECT

public:
    explicit RunHeader(Selection* selection, QWidget* parent = nullptr);

    /// Puts `button` to the right of the title.
    void addButton(QWidget* button);

private:
    void refresh();

    Selection* m_selection;
    QHBoxLayout* m_titleRow;
    QLabel* m_title;
    QLabel* m_explanation;
    ChipFlow* m_verdicts;
    QLabel* m_doubts;
};

} // namespace blockscope
