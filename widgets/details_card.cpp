#include "widgets/details_card.h"

#include "gpu/support/wording.h"
#include "widgets/cell_panel.h"
#include "widgets/findings_panel.h"
#include "widgets/run_wording.h"
#include "widgets/segmented_control.h"
#include "widgets/selection.h"

#include <QBoxLayout>
#include <QPlainTextEdit>
#include <QStackedWidget>

namespace blockscope {
namespace {

/// Laying out megabytes of text would stall the window.
QString shownOutput(const std::string& output) {
    constexpr std::size_t kMostBytes = 256 * 1024;
    if (output.size() <= kMostBytes)
        return qtText(output);
    return qtText(std::string_view(output).substr(0, kMostBytes)) +
           DetailsCard::tr("\n[%1 more bytes; blockscope-cli run prints them all]")
               .arg(numberText(output.size() - kMostBytes));
}

} // namespace

DetailsCard::DetailsCard(Selection* selection, QWidget* parent)
    : Card(parent), m_selection(selection),
      m_tabs(new SegmentedControl({tr("Findings"), tr("Cell"), tr("Output")})), m_pages(new QStackedWidget),
      m_output(new QPlainTextEdit) {
    m_output->setAccessibleName(tr("Output"));
    m_output->setReadOnly(true);
    m_output->setFrameShape(QFrame::NoFrame);
    m_output->setFont(Theme::codeFont());
    m_pages->addWidget(new FindingsPanel(selection));
    m_pages->addWidget(new CellPanel(selection));
    m_pages->addWidget(m_output);
    setTitle(tr("Findings"));
    addControl(m_tabs);
    m_tabs->hide();
    body()->addWidget(m_pages, 1);

    connect(selection, &Selection::runChanged, this, [this] {
        m_output->setPlainText(shownOutput(m_selection->run()->trace.output));
        showPage(static_cast<Page>(m_pages->currentIndex()));
    });
    connect(selection, &Selection::cellChanged, this, [this] { showPage(Page::Cell); });
    connect(m_tabs, &SegmentedControl::picked, this,
            [this](int index) { showPage(static_cast<Page>(index)); });
}

void DetailsCard::showPage(Page page) {
    const bool hasCell = m_selection->cell().has_value();
    const bool hasOutput = !m_selection->run()->trace.output.empty();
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
