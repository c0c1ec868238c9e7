#include "widgets/details_card.h"

#include "gpu/support/wording.h"
#include "widgets/cell_panel.h"
#include "widgets/findings_panel.h"
#include "widgets/output_view.h"
#include "widgets/run_wording.h"
#include "widgets/segmented_control.h"
#include "widgets/selection.h"

#include <QBoxLayout>
#include <QStackedWidget>

namespace blockscope {

DetailsCard::DetailsCard(Selection* selection, QWidget* parent)
    : Card(parent), m_selection(selection),
      m_tabs(new SegmentedControl({tr("Findings"), tr("Cell"), tr("Output")})), m_pages(new QStackedWidget),
      m_output(new OutputView) {
    m_pages->addWidget(new FindingsPanel(selection));
    m_pages->addWidget(new CellPanel(selection));
    m_pages->addWidget(m_output);
    setTitle(tr("Findings"));
    addControl(m_tabs);
    m_tabs->hide();
    body()->addWidget(m_pages, 1);

    connect(selection, &Selection::runChanged, this, &DetailsCard::showRun);
    connect(selection, &Selection::cellChanged, this, [this] { showPage(Page::Cell); });
    connect(m_tabs, &SegmentedControl::picked, this, [this](int index) {
        m_pageWasPicked = true;
        showPage(static_cast<Page>(index));
    });
}

void DetailsCard::showRun() {
    const RunPointer& run = m_selection->run();
    auto page = static_cast<Page>(m_pages->currentIndex());
    if (const RunPointer& whole = run->cutFrom ? run->cutFrom : run; whole != m_whole) {
        const RunPointer previous = std::exchange(m_whole, whole);
        m_output->showOutputOf(whole->trace);
        if (previous && !haveSameSubject(previous->trace, whole->trace))
            m_pageWasPicked = false;
        // With nothing to find fault with, what a program printed is the news.
        if (!m_pageWasPicked && page != Page::Cell)
            page = whole->trace.program && whole->analysis.verdict == Verdict::Clean ? Page::Output
                                                                                     : Page::Findings;
    }
    showPage(page);
}

void DetailsCard::showPage(Page page) {
    const bool hasCell = m_selection->cell().has_value();
    const bool hasOutput = m_whole->trace.program || !m_whole->trace.output.empty();
    if ((page == Page::Cell && !hasCell) || (page == Page::Output && !hasOutput))
        page = Page::Findings;
    m_tabs->setSegmentVisible(indexOf(Page::Cell), hasCell);
    m_tabs->setSegmentVisible(indexOf(Page::Output), hasOutput);
    m_tabs->setVisible(hasCell || hasOutput);
    m_tabs->setCurrent(indexOf(page));
    m_pages->setCurrentIndex(indexOf(page));
    setTitle(titleOf(page));
}

QString DetailsCard::titleOf(Page page) const {
    const AnalyzedRun& run = *m_selection->run();
    if (page == Page::Output)
        return tr("Program output");
    const std::optional<BufferCopy> copy = m_selection->copy();
    if (const std::optional<std::size_t> cell = m_selection->cell(); page == Page::Cell && copy && cell) {
        const Buffer& buffer = run.trace.buffer(copy->buffer);
        const QString name = cellName(buffer, *cell);
        return buffer.isWrong(buffer.after, *cell) ? tr("Why is %1 wrong?").arg(name) : name;
    }
    if (!run.analysis.findings.empty())
        return qtText(counted(static_cast<std::int64_t>(run.analysis.findings.size()), "finding"));
    return run.analysis.verdict == Verdict::Clean ? tr("No findings") : tr("Check incomplete");
}

} // namespace blockscope
