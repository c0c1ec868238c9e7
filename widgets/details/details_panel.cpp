#include "widgets/details/details_panel.h"

#include "widgets/base/labels.h"
#include "widgets/base/segmented_control.h"
#include "widgets/details/cell_panel.h"
#include "widgets/details/findings_panel.h"
#include "widgets/details/output_view.h"
#include "widgets/model/run_wording.h"
#include "widgets/model/selection.h"
#include "widgets/source/source_marks.h"

#include <QAction>
#include <QBoxLayout>
#include <QEvent>
#include <QStackedWidget>

namespace blockscope {

DetailsPanel::DetailsPanel(Selection* selection, QWidget* parent)
    : Panel(parent), m_selection(selection),
      m_tabs(new SegmentedControl({tr("Findings"), tr("Cell"), tr("Output")})), m_pages(new QStackedWidget),
      m_output(new OutputView), m_fix(new QAction(tr("Try a fix"), this)),
      m_quote(paragraph({}, Theme::codeFont())) {
    m_quote->setObjectName("quotedLines");
    m_fix->setToolTip(tr("Run this again with an edit that should remove the finding, and show both runs. "
                         "Your files stay as they are."));
    m_fix->setVisible(false);
    const FindingsPanel::Actions actions{
        .previous = addKey(tr("Previous finding"), Qt::SHIFT | Qt::Key_F8, &DetailsPanel::stepFinding, true),
        .next = addKey(tr("Next finding"), Qt::Key_F8, &DetailsPanel::stepFinding, false),
        .wrongCell = addKey(tr("Next wrong cell"), Qt::Key_F7, &DetailsPanel::stepWrongCell, false),
        .fix = m_fix};
    addKey(tr("Previous wrong cell"), Qt::SHIFT | Qt::Key_F7, &DetailsPanel::stepWrongCell, true);
    connect(addAction(tr("Back along the links between cells"), QKeySequence(Qt::Key_Backspace)),
            &QAction::triggered, selection, &Selection::goBack);
    m_cell = new CellPanel(selection, actions.wrongCell);
    m_pages->addWidget(new FindingsPanel(selection, actions));
    m_pages->addWidget(m_cell);
    m_pages->addWidget(m_output);
    m_tabs->setAccessibleName(tr("Page of details"));
    addControl(m_tabs);
    body()->addWidget(m_quote);
    body()->addWidget(m_pages, 1);

    for (const auto signal : {&Selection::runChanged, &Selection::cellChanged})
        connect(selection, signal, this, &DetailsPanel::refresh);
    connect(selection, &Selection::framingChanged, this, [this](const Framing& before) {
        if (before.details != m_selection->framing().details)
            refresh();
    });
    for (const auto signal :
         {&Selection::findingChanged, &Selection::explanationChanged, &Selection::flowChanged})
        connect(selection, signal, this, &DetailsPanel::quoteLines);
    connect(m_tabs, &SegmentedControl::picked, selection,
            [selection](int index) { selection->turnTo(static_cast<DetailsPage>(index)); });
    refresh();
}

void DetailsPanel::offerFixes(const std::function<void()>& tryFix) {
    connect(m_fix, &QAction::triggered, this, tryFix);
    m_fix->setVisible(true);
}

QAction* DetailsPanel::addKey(const QString& text, const QKeySequence& key, void (DetailsPanel::*step)(bool),
                              bool backwards) {
    QAction* action = addAction(text, key);
    action->setToolTip(QString("%1 (%2)").arg(text, key.toString(QKeySequence::NativeText)));
    connect(action, &QAction::triggered, this, [this, step, backwards] {
        if (m_selection->run() && !m_selection->isConcealed())
            (this->*step)(backwards);
    });
    return action;
}

void DetailsPanel::stepFinding(bool backwards) {
    if (const std::size_t count = m_selection->run()->analysis.findings.size(); count > 0)
        m_selection->pickFinding((m_selection->findingIndex() + (backwards ? count - 1 : 1)) % count);
}

void DetailsPanel::stepWrongCell(bool backwards) {
    // A finding's cell, or one that a link led to, is no place in the walk.
    const bool isWalking = pageToShow() == DetailsPage::Cell && !m_selection->previousCell();
    const AnalyzedRun& run = *m_selection->run();
    if (const auto first = isWalking ? std::nullopt : wrongCellToExplain(run.trace, run.analysis))
        m_selection->pickPlace({{first->first}, first->second});
    else if (const std::optional<CellPlace> next =
                 nextWrongCell(run.trace, isWalking ? m_selection->place() : std::nullopt, backwards))
        m_selection->pickPlace(*next);
}

bool DetailsPanel::offers(DetailsPage page) const {
    if (page == DetailsPage::Cell)
        return m_selection->place().has_value();
    return page == DetailsPage::Findings ||
           (m_whole && (m_whole->trace.program || !m_whole->trace.output.empty()));
}

DetailsPage DetailsPanel::pageToShow() const {
    if (const std::optional<DetailsPage> wanted = m_selection->framing().details; wanted && offers(*wanted))
        return *wanted;
    if (offers(DetailsPage::Cell))
        return DetailsPage::Cell;
    // With nothing to find fault with, what a program printed is the news.
    return m_whole && m_whole->trace.program && m_whole->analysis.verdict == Verdict::Clean &&
                   m_whole->analysis.findings.empty() && m_whole->analysis.result != Result::Wrong
               ? DetailsPage::Output
               : DetailsPage::Findings;
}

void DetailsPanel::refresh() {
    const RunPointer run = m_selection->isConcealed() ? nullptr : m_selection->run();
    if (const RunPointer whole = wholeOf(run); whole != m_whole) {
        m_whole = whole;
        if (whole)
            m_output->showOutputOf(whole->trace);
        else
            m_output->clear();
    }
    const DetailsPage page = pageToShow();
    for (const DetailsPage each : {DetailsPage::Cell, DetailsPage::Output})
        m_tabs->setSegmentVisible(indexOf(each), offers(each));
    m_tabs->setVisible(offers(DetailsPage::Cell) || offers(DetailsPage::Output));
    m_tabs->setCurrent(indexOf(page));
    m_pages->setCurrentIndex(indexOf(page));
    setTitle(titleOf(page));
    m_cell->setTellsTitle(title().isEmpty());
    quoteLines();
}

void DetailsPanel::setQuotesLines(bool quotes) {
    m_quotesLines = quotes;
    quoteLines();
}

void DetailsPanel::quoteLines() {
    constexpr qsizetype kMostLines = 3;
    const auto explanation = m_selection->explanation();
    const Finding* finding = pageToShow() == DetailsPage::Findings ? m_selection->finding() : nullptr;
    if (pageToShow() == DetailsPage::Cell && explanation && explanation->cause)
        finding = &explanation->cause->finding;
    const std::vector<FindingSite> sites = finding ? finding->sites : placesOfFlow(*m_selection);
    std::set<SourcePosition> places;
    for (const FindingSite& site : m_whole&& m_quotesLines ? sites : std::vector<FindingSite>())
        places.insert({site.file, site.line});
    QStringList lines;
    for (const SourcePosition& place : places)
        if (const SourceFile* file = sourceNamed(m_whole->trace, place.file); file && place.line > 0)
            lines << QString::number(place.line).rightJustified(2) + "  " +
                         qtText(file->text).section('\n', place.line - 1, place.line - 1).simplified();
    m_quote->setText(lines.mid(0, kMostLines).join('\n'));
    m_quote->setVisible(!lines.isEmpty());
}

bool DetailsPanel::event(QEvent* event) {
    const bool handled = Panel::event(event);
    if (m_cell && (event->type() == QEvent::Resize || event->type() == QEvent::LayoutRequest))
        m_cell->setTellsTitle(title().isEmpty());
    return handled;
}

QString DetailsPanel::titleOf(DetailsPage page) const {
    if (!m_whole)
        return tr("Findings");
    const AnalyzedRun& run = *m_selection->run();
    if (page == DetailsPage::Output)
        return tr("Program output");
    if (const std::optional<CellPlace> place = m_selection->place(); page == DetailsPage::Cell && place)
        return cellTitle(run, *place);
    if (!run.analysis.findings.empty())
        return countedText(run.analysis.findings.size(), "finding");
    if (run.trace.isPaused())
        return tr("No findings so far");
    return run.analysis.verdict == Verdict::Clean ? tr("No findings") : tr("Check incomplete");
}

} // namespace blockscope
