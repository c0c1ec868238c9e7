#pragma once

#include <QWidget>

class QLabel;

namespace blockscope {

class ChoiceList;
class Selection;

/// The list of findings, and what the selected one means and what would fix it.
class FindingsPanel : public QWidget {
    Q_OBJECT

public:
    explicit FindingsPanel(Selection* selection, QWidget* parent = nullptr);

private:
    void refresh();

    Selection* m_selection;
    ChoiceList* m_list;
    QLabel* m_message;
    QLabel* m_advice;
    QLabel* m_doubts;
};

} // namespace blockscope
