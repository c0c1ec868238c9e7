#include "widgets/header/run_header.h"

#include "widgets/base/chip_flow.h"
#include "widgets/base/labels.h"
#include "widgets/header/launch_chooser.h"
#include "widgets/header/verdict_chips.h"
#include "widgets/model/run_wording.h"
#include "widgets/model/selection.h"

#include <QBoxLayout>

namespace blockscope {

RunHeader::RunHeader(Selection* selection, QWidget* parent)
    : QWidget(parent), m_selection(selection), m_titleRow(new QHBoxLayout), m_buttons(new QHBoxLayout),
      m_title(paragraph(tr("No run yet"), Theme::strongFont(21))),
      m_explanation(paragraph({}, Theme::font(14), theme().muted)), m_launches(new LaunchChooser(selection)),
      m_verdicts(new ChipFlow(28)), m_doubts(paragraph({}, Theme::font(), theme().warning)) {
    m_title->setObjectName("title");
    m_explanation->setObjectName("explanation");
    m_verdicts->setObjectName("verdicts");
    m_verdicts->setAccessibleName(tr("Verdicts"));
    m_doubts->setObjectName("doubts");
    m_doubts->hide();
    m_launches->hide();

    m_titleRow->setSpacing(scaled(4));
    m_titleRow->addWidget(m_title, 1);
    m_titleRow->addLayout(m_buttons);
    m_buttons->addStretch();
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(scaled(3));
    column->addLayout(m_titleRow);
    column->addWidget(m_explanation);
    column->addWidget(m_launches);
    column->addSpacing(scaled(3));
    column->addWidget(m_verdicts);
    column->addWidget(m_doubts);
    for (const auto signal : {&Selection::runChanged, &Selection::plainRunsChanged})
        connect(selection, signal, this, &RunHeader::refresh);
    refresh();
}

void RunHeader::addButton(QWidget* button) {
    m_buttons->addWidget(button, 0, Qt::AlignTop);
}

void RunHeader::resizeEvent(QResizeEvent* /*event*/) {
    constexpr int kLeastTitleWidth = 300;
    const bool fitsBeside = width() - m_buttons->sizeHint().width() >= scaled(kLeastTitleWidth);
    m_titleRow->setDirection(fitsBeside ? QBoxLayout::LeftToRight : QBoxLayout::BottomToTop);
}

void RunHeader::showAsFigure() {
    m_isFigure = true;
    refresh();
}

void RunHeader::setCaption(const QString& title, const QString& text) {
    m_ownTitle = title;
    m_ownText = text;
    m_explanation->setFont(Theme::font(text.isEmpty() ? 14 : 15));
    setTextColor(*m_explanation, text.isEmpty() ? theme().muted : theme().text);
    refresh();
}

void RunHeader::setShowsVerdicts(bool shows) {
    m_showsVerdicts = shows;
    refresh();
}

void RunHeader::refresh() {
    if (m_selection->run()) {
        showWords();
        showVerdicts();
    } else if (!m_ownTitle.isEmpty()) {
        m_title->setText(m_ownTitle);
        m_explanation->setText(m_ownText);
    }
}

void RunHeader::showWords() {
    const AnalyzedRun& run = m_selection->run()->whole();
    const Subject& subject = run.trace.subject;
    QStringList names{qtText(subject.title), qtText(subject.variantTitle)};
    names.removeAll(QString());
    m_title->setText(m_ownTitle.isEmpty() ? names.join(kSeparator) : m_ownTitle);
    const bool offersLaunches = run.trace.program && run.trace.launches.size() > 1 && !m_isFigure;
    QString text = m_ownText;
    if (text.isEmpty() && run.trace.program)
        text = offersLaunches ? QString() : launchesText(run.trace, m_selection->run()->launchRange());
    else if (text.isEmpty() && m_showsVerdicts && !m_selection->isConcealed())
        text = qtText(subject.explanation).simplified();
    m_explanation->setText(text);
    m_explanation->setVisible(!text.isEmpty());
    m_launches->setVisible(offersLaunches && !m_selection->isConcealed());
}

void RunHeader::showVerdicts() {
    const AnalyzedRun& run = m_selection->run()->whole();
    std::vector<Chip> chips = m_selection->isConcealed() ? originChips(run) : verdictChips(run);
    if (m_selection->isConcealed())
        chips.insert(chips.begin(), Chip::pill(Tone::Warning, Mark::Ring, tr("Result hidden")));
    m_verdicts->setChips(std::move(chips));
    m_verdicts->setVisible(m_showsVerdicts);

    QStringList reasons;
    for (const std::string& reason : run.analysis.incompleteReasons)
        reasons << qtText(reason);
    // The findings panel lists them all.
    constexpr int kMostReasons = 2;
    m_doubts->setText(reasons.mid(0, kMostReasons).join(' '));
    m_doubts->setVisible(!reasons.isEmpty() && !run.trace.isPaused() && m_showsVerdicts &&
                         !m_selection->isConcealed());
}

} // namespace blockscope
