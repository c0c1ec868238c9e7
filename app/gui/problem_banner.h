#pragma once

#include "widgets/background_job.h"

#include <QFrame>

class QLabel;

namespace blockscope {

/// Says what went wrong and what to do next. It is hidden while there is nothing to say.
class ProblemBanner : public QFrame {
    Q_OBJECT

public:
    explicit ProblemBanner(QWidget* parent = nullptr);

    void showProblem(const Problem& problem);

private:
    QLabel* m_cause;
    QLabel* m_nextStep;
};

} // namespace blockscope
