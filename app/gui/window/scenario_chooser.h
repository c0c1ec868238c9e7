#pragma once

#include <QComboBox>

class QLineEdit;

namespace blockscope {

class ChoiceList;
class RunForm;

/// Names the open scenario or program. A click lists all of them by group, and typing narrows the list.
class ScenarioChooser : public QComboBox {
    Q_OBJECT

public:
    explicit ScenarioChooser(RunForm* form, QWidget* parent = nullptr);

    void showPopup() override;

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void showName();
    void fillList();
    void pick(int row);

    RunForm* m_form;
    QWidget* m_popup;
    QLineEdit* m_search;
    ChoiceList* m_list;
    /// By row of the list; empty for a heading.
    std::vector<std::string> m_targets;
};

} // namespace blockscope
