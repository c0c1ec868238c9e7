#pragma once

#include "widgets/base/background_job.h"

#include <QFrame>

class QBoxLayout;
class QLabel;
class QPlainTextEdit;

namespace blockscope {

/// Says what went wrong and what to do next. It is hidden while there is nothing to say.
class ProblemBanner : public QFrame {
    Q_OBJECT

public:
    explicit ProblemBanner(QWidget* parent = nullptr);

    void showProblem(const Problem& problem, const std::vector<Remedy>& remedies = {});
    /// Empty while it is hidden.
    [[nodiscard]] std::optional<Problem> problem() const;

private:
    void offer(const std::vector<Remedy>& remedies);

    Problem m_problem;
    QLabel* m_cause;
    /// The lines after the first, such as a compiler's messages.
    QPlainTextEdit* m_details;
    QLabel* m_nextStep;
    QBoxLayout* m_remedies;
};

} // namespace blockscope
