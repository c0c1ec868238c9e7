#pragma once

#include "widgets/base/panel.h"

class QPushButton;

namespace blockscope {

class SchedulerButtons;
class SchedulerSource;
class SchedulerList;

/// The warps and lane groups that could go next.
class SchedulerPanel : public Panel {
    Q_OBJECT

public:
    explicit SchedulerPanel(SchedulerSource* schedule, QWidget* parent = nullptr);

protected:
    void resizeEvent(QResizeEvent* event) override;
    void showEvent(QShowEvent* event) override;
    void focusInEvent(QFocusEvent* event) override;

private:
    void refresh();
    void writeMessage();

    SchedulerSource* m_schedule;
    SchedulerButtons* m_buttons;
    SchedulerList* m_list;
    /// Stands in for the list where there is none: an invitation, or the last accesses of a run that is over.
    QLabel* m_message;
    QPushButton* m_start;
    QLabel* m_status;
};

} // namespace blockscope
