#pragma once

#include <QScrollArea>

class QPushButton;

namespace blockscope {

class ChoiceList;
class RunForm;

/// Everything that chooses the next run.
class Sidebar : public QScrollArea {
    Q_OBJECT

public:
    explicit Sidebar(RunForm* form, QWidget* parent = nullptr);

private:
    void refresh();

    RunForm* m_form;
    ChoiceList* m_scenarios;
    ChoiceList* m_variants;
    QPushButton* m_runAgain;
    /// Hidden while there is no plan, as when a trace file is on show.
    std::vector<QWidget*> m_planControls;
};

} // namespace blockscope
