#pragma once

#include "widgets/base/panel.h"

class QProgressBar;

namespace blockscope {

class ChipFlow;
class OutcomesSource;

/// The outcomes of `OutcomesSource`: a histogram, or a sweep's curve.
class OutcomesPanel : public Panel {
    Q_OBJECT

public:
    explicit OutcomesPanel(OutcomesSource* trials, QWidget* parent = nullptr);

private:
    void refresh();

    OutcomesSource* m_trials;
    QProgressBar* m_progress;
    ChipFlow* m_verdicts;
    QLabel* m_invitation;
    QWidget* m_histogram;
    QWidget* m_curve;
    QLabel* m_label;
};

} // namespace blockscope
