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

signals:
    void wantsFiles();

private:
    void layOut();
    void listTargets();
    void pickTarget(int row);
    void refresh();

    RunForm* m_form;
    ChoiceList* m_scenarios;
    ChoiceList* m_variants;
    QPushButton* m_runAgain;
    QPushButton* m_open;

    /// A heading and its controls.
    struct Section {
        QWidget* heading = nullptr;
        QWidget* body = nullptr;

        void setVisible(bool visible) const;
    };

    /// Each is hidden where it does not apply, and all are while a trace file is on show.
    Section m_variantSection;
    Section m_programSection;
    Section m_launchSection;
    Section m_deviceSection;
};

} // namespace blockscope
