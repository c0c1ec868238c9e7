#include "widgets/cell_panel.h"

#include "widgets/background_job.h"
#include "widgets/cell_history.h"
#include "widgets/labels.h"
#include "widgets/run_wording.h"
#include "widgets/selection.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QTableView>

namespace blockscope {
namespace {

QTableView* historyTable(CellHistoryModel* model) {
    auto* table = new QTableView;
    table->setAccessibleName(CellPanel::tr("Accesses to the cell"));
    table->setModel(model);
    table->setFrameShape(QFrame::NoFrame);
    table->setShowGrid(false);
    table->setWordWrap(false);
    table->setTabKeyNavigation(false);
    table->setSelectionMode(QAbstractItemView::NoSelection);
    table->verticalHeader()->hide();
    table->verticalHeader()->setDefaultSectionSize(24);
    QHeaderView* columns = table->horizontalHeader();
    columns->hide();
    columns->setResizeContentsPrecision(60);
    columns->setMinimumSectionSize(20);
    columns->setSectionResizeMode(QHeaderView::ResizeToContents);
    columns->setStretchLastSection(true);
    return table;
}

QString historyCaption(const CellHistory& history) {
    if (history.accesses.empty())
        return CellPanel::tr("No logged access touched it.");
    const QString count = numberText(history.accesses.size());
    const QString what =
        history.run->cutFrom ? CellPanel::tr("Accesses in the whole run") : CellPanel::tr("Accesses");
    return history.run->trace.run.backend == Backend::Gpu
               ? CellPanel::tr("%1: %2. Times are in ns and prove no order.").arg(what, count)
               : CellPanel::tr("%1: %2, by step").arg(what, count);
}

} // namespace

CellPanel::CellPanel(Selection* selection, QWidget* parent)
    : QWidget(parent), m_selection(selection), m_job(new BackgroundJob(this)),
      m_history(new CellHistoryModel(this)), m_summary(paragraph({}, Theme::font())),
      m_caption(paragraph({}, Theme::strongFont(11), theme().muted)), m_table(historyTable(m_history)) {
    m_summary->setObjectName("cellSummary");
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->addWidget(m_summary);
    column->addSpacing(2);
    column->addWidget(m_caption);
    column->addWidget(m_table, 1);
    for (const auto signal : {&Selection::runChanged, &Selection::cellChanged})
        connect(selection, signal, this, &CellPanel::refresh);
}

void CellPanel::refresh() {
    const std::optional<std::size_t> cell = m_selection->cell();
    const std::optional<BufferCopy> copy = m_selection->copy();
    m_history->setHistory({});
    m_caption->clear();
    if (!cell || !copy) {
        m_job->cancel();
        return;
    }
    const RunPointer run = m_selection->run();
    m_summary->setText(valueSentence(*run, *copy, *cell) + " " + writerSentence(*run, *copy, *cell));
    m_job->start([run, copy = *copy, cell = *cell](
                     const std::stop_token& stop) { return findCellHistory(run, copy, cell, stop); },
                 [this](CellHistory history) { showHistory(std::move(history)); });
}

void CellPanel::showHistory(CellHistory history) {
    m_caption->setText(historyCaption(history));
    const AnalyzedRun& run = *history.run;
    if (const Transfer* write = history.lastWriteIfHosts()) {
        QStringList call{qtText(write->call),
                         lineText(run.whole().trace, write->position.file, write->position.line)};
        call.removeAll(QString());
        // Host code can write managed and pinned memory, which start initialized, without a call.
        const QString form = run.whole().trace.buffer(history.copy.buffer).initialized
                                 ? tr("The last logged write is the host's: %1.")
                                 : tr("Last written by the host: %1.");
        m_summary->setText(valueSentence(run, history.copy, history.cell) + " " + form.arg(call.join(", ")) +
                           raceSentence(run.factsOf(history.copy, history.cell)));
    }
    // From the access that left what the launch on show found.
    const int top = std::max(0, static_cast<int>(history.beforeStart) - 1);
    m_history->setHistory(std::move(history));
    m_table->scrollTo(m_history->index(top, 0), QAbstractItemView::PositionAtTop);
}

} // namespace blockscope
