#include "app/gui/problem_banner.h"

#include "widgets/labels.h"

#include <QGridLayout>
#include <QPushButton>

namespace blockscope {

ProblemBanner::ProblemBanner(QWidget* parent)
    : QFrame(parent), m_cause(paragraph({}, Theme::strongFont(), theme().bad)),
      m_nextStep(paragraph({}, Theme::font())) {
    setObjectName("problem");
    m_cause->setObjectName("cause");
    m_cause->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_nextStep->setObjectName("nextStep");
    auto* dismiss = new QPushButton(tr("Dismiss"));
    auto* grid = new QGridLayout(this);
    grid->setVerticalSpacing(2);
    grid->addWidget(m_cause, 0, 0);
    grid->addWidget(m_nextStep, 1, 0);
    grid->addWidget(dismiss, 0, 1, 2, 1, Qt::AlignTop);
    grid->setColumnStretch(0, 1);
    connect(dismiss, &QPushButton::clicked, this, &QWidget::hide);
    hide();
}

void ProblemBanner::showProblem(const Problem& problem) {
    // A compiler can print pages, and the first error is the one to mend.
    constexpr int kMostLines = 6;
    const QStringList lines = problem.cause.split('\n', Qt::SkipEmptyParts);
    m_cause->setText(lines.mid(0, kMostLines).join('\n') + (lines.size() > kMostLines ? " ..." : ""));
    m_cause->setToolTip(lines.size() > kMostLines ? plainToolTip(problem.cause) : QString());
    m_nextStep->setText(problem.nextStep);
    show();
}

} // namespace blockscope
