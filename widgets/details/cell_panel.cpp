#include "widgets/details/cell_panel.h"

#include "widgets/base/labels.h"
#include "widgets/details/cell_history_model.h"
#include "widgets/details/finding_note.h"
#include "widgets/details/history_table.h"
#include "widgets/model/run_wording.h"

#include <QAction>
#include <QPushButton>

#include <algorithm>

namespace blockscope {
namespace {

/// Its text is HTML, so whatever comes from users' files must be escaped.
QLabel* labelWithLinks(const QString& name, const QFont& font, const QColor& color, QWidget* parent) {
    QLabel* label = paragraph({}, font, color);
    label->setParent(parent);
    label->setObjectName(name);
    label->setTextFormat(Qt::RichText);
    label->setTextInteractionFlags(Qt::LinksAccessibleByMouse | Qt::LinksAccessibleByKeyboard);
    return label;
}

} // namespace

CellPanel::CellPanel(Selection* selection, QAction* nextWrong, QWidget* parent)
    : QScrollArea(parent), m_selection(selection), m_history(new CellHistoryModel(selection, this)) {
    setFrameShape(QFrame::NoFrame);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    setAccessibleName(tr("The picked cell"));
    auto* contents = new QWidget;
    contents->setObjectName("contents");
    m_summary = labelWithLinks("cellSummary", Theme::font(), theme().text, contents);
    m_caption = labelWithLinks("historyCaption", Theme::font(11), theme().muted, contents);
    m_caption->setAlignment(Qt::AlignLeft | Qt::AlignVCenter);
    m_nextWrong = smallButtonFor(nextWrong, tr("Next wrong"));
    m_nextWrong->setParent(contents);
    m_table = new HistoryTable(selection, m_history, contents);
    m_note = new FindingNote({"cellMessage", "cellAdvice", "cellDoubts"}, contents);
    setWidget(contents);

    // Queued, since a label must not lose its text while it is still handling the click.
    connect(
        m_summary, &QLabel::linkActivated, this,
        [this](const QString& address) {
            if (address == "back")
                m_selection->goBack();
            else if (const std::optional<CellPlace> place = m_words.linkAt(address.toULong()))
                m_selection->followLink(*place);
        },
        Qt::QueuedConnection);
    connect(
        m_caption, &QLabel::linkActivated, this,
        [this](const QString& address) {
            bool& wish = address == "all" ? m_wantsAll : m_wantsOwn;
            wish = !wish;
            arrange();
        },
        Qt::QueuedConnection);
    for (const auto signal : {&Selection::runChanged, &Selection::cellChanged, &Selection::explanationChanged,
                              &Selection::flowChanged})
        connect(selection, signal, this, &CellPanel::showExplanation);
    connect(selection, &Selection::momentChanged, this, [this] {
        showSummary();
        arrange();
    });
    showExplanation();
}

void CellPanel::setTellsTitle(bool tells) {
    if (std::exchange(m_tellsTitle, tells) == tells)
        return;
    showSummary();
    arrange();
}

void CellPanel::showExplanation() {
    if (std::exchange(m_explanation, m_selection->explanation()) != m_selection->explanation()) {
        m_wantsAll = m_wantsOwn = false;
        m_history->setHistory(nullptr, nullptr, false);
    }
    if (m_explanation && m_explanation->cause)
        m_note->setWords(qtText(m_explanation->cause->brief), qtText(m_explanation->cause->finding.advice));
    else if (const auto flow = m_selection->flow(); m_explanation && flow && !flow->sentence.empty())
        m_note->setWords(flowSentence(*m_explanation, *flow), hintWithoutCase(*m_explanation, flow.get()));
    else
        m_note->setWords(m_explanation ? hintWithoutCase(*m_explanation, nullptr) : QString(), {});
    m_nextWrong->setVisible(m_explanation && m_explanation->run->analysis.wrongCells > 1);
    showSummary();
    arrange();
}

void CellPanel::showSummary() {
    const std::optional<CellPlace> place = m_selection->place();
    m_words = m_explanation ? cellSummary(*m_explanation, m_selection->moment()) : LinkedText();
    if (!place)
        return m_summary->clear();
    const AnalyzedRun& run = *m_selection->run();
    if (!m_explanation)
        m_words << (place->read == kNoEvent ? valueSentence(run, place->copy, place->cell) + " " : QString())
                << tr("Tracing the value\u2026");
    QString html = m_words.html();
    if (m_tellsTitle) {
        const QString title = cellTitle(run, *place);
        html.prepend("<b>" + title.toHtmlEscaped() + (title.endsWith('?') ? "</b> " : ":</b> "));
    }
    if (const std::optional<CellPlace> back = m_selection->previousCell())
        html +=
            " " +
            linkHtml("back", tr("Back to %1").arg(cellName(run.trace.buffer(back->copy.buffer), back->cell)));
    m_summary->setText(html);
    m_summary->setAccessibleName(m_words.plain());
}

const CellHistory* CellPanel::shownHistory() const {
    if (!m_explanation)
        return nullptr;
    return m_explanation->causeHistory && !m_wantsOwn ? &*m_explanation->causeHistory
                                                      : &m_explanation->history;
}

void CellPanel::showCaption() {
    const CellHistory* history = shownHistory();
    if (!history)
        return m_caption->clear();
    const Trace& trace = m_explanation->run->trace;
    const auto nameOfCell = [&trace](const CellHistory& each) {
        return cellName(trace.buffer(each.copy.buffer), each.cell);
    };
    const bool isRace = m_explanation->cause && m_explanation->cause->finding.kind == FindingKind::Race;
    const QString title = history == &m_explanation->history ? tr("History of %1")
                          : isRace                           ? tr("The race is on %1")
                                                             : tr("Nothing wrote %1");
    QStringList parts{"<b>" + title.arg(nameOfCell(*history)).toHtmlEscaped() + "</b>"};
    const QString count = numberText(history->accesses.size());
    const int rows = m_history->rowCount();
    const bool hidesSome =
        m_isFolded && rows > 0 && rows - (m_history->accessAt(0) ? 0 : 1) < std::ssize(history->accesses);
    if (history->accesses.empty())
        parts << tr("no logged access");
    else if (hidesSome || (m_wantsAll && !m_wantsOwn))
        parts << linkHtml("all", m_isFolded ? tr("show all %1").arg(count) : tr("show fewer"));
    else if (rows * HistoryTable::heightOfRow(m_table->growth()) > m_table->height())
        parts << tr("%1 accesses").arg(count);
    if (!history->sparseLaunches.empty())
        parts << (history->fetchedLaunches.empty()
                      ? tr("more may need a replay")
                      : tr("whole only for launch %1").arg(history->fetchedLaunches.back() + 1));
    if (const std::optional<CellHistory>& other = m_explanation->causeHistory)
        parts << linkHtml("own", m_wantsOwn ? tr("see %1").arg(nameOfCell(*other)) : tr("own history"));
    if (trace.run.backend == Backend::Gpu && !history->accesses.empty())
        parts << tr("times (ns) prove no order").replace(' ', "&nbsp;");
    m_caption->setText(parts.join(kSeparator));
}

void CellPanel::arrange() {
    constexpr int kFewestRows = 4;
    const int gap = scaled(4);
    const int width = viewport()->width();
    const QSize button = m_nextWrong->isHidden() ? QSize(0, 0) : m_nextWrong->sizeHint();
    const CellHistory* history = shownHistory();
    const int rowsWanted = history ? CellHistoryModel::rowsOf(*history) : 0;
    const auto captionHeight = [&] {
        return std::max(button.height(), m_caption->heightForWidth(width - button.width() - gap));
    };
    double growth = 1;
    int top = 0;
    int room = 0;
    int noteHeight = 0;
    showCaption();
    for (const int pixels : kDetailsTextSizes) {
        growth = growthOfRows(pixels, width);
        m_caption->setFont(Theme::font(qRound(11 * growth)));
        m_summary->setFont(Theme::font(pixels));
        top = m_summary->heightForWidth(width) + gap;
        room = maximumViewportSize().height() - top - captionHeight() - 2 * gap;
        const int least = std::min(rowsWanted, kFewestRows) * HistoryTable::heightOfRow(growth);
        noteHeight = m_note->fitInto({width, room - least}, {pixels, pixels - 1});
        if (noteHeight <= room - least)
            break;
    }
    m_table->setGrowth(growth);
    const int rowHeight = HistoryTable::heightOfRow(growth);
    const int rowsThatFit = std::max(kFewestRows, (room - noteHeight) / rowHeight);
    const bool folds =
        history && m_explanation->cause && !m_wantsAll && !m_wantsOwn && rowsWanted > rowsThatFit;
    const bool isNew = std::exchange(m_isFolded, folds) != folds || history != m_history->history();
    if (isNew)
        m_history->setHistory(m_explanation, history, folds);
    const int rows = folds ? m_history->rowCount() : std::min(m_history->rowCount(), rowsThatFit);
    m_table->resize(width, rows * rowHeight);
    showCaption();

    m_summary->setGeometry(0, 0, width, top - gap);
    m_caption->setGeometry(0, top, width - button.width() - gap, captionHeight());
    m_nextWrong->setGeometry({QPoint(width - button.width(), top), button});
    m_table->move(0, top + captionHeight() + gap / 2);
    m_note->setGeometry(0, m_table->y() + m_table->height() + gap, width, noteHeight);
    m_note->setVisible(noteHeight > 0);
    widget()->resize(width, std::max(viewport()->height(), m_note->y() + noteHeight));
    if (isNew && history)
        scrollToPoint();
}

void CellPanel::scrollToPoint() {
    const CellHistory& history = *shownHistory();
    int row = -1;
    if (const std::optional<CellCase>& cause = m_explanation->cause; cause && !cause->finding.example.empty())
        row = m_history->rowOf({false, cause->finding.example.front()});
    if (row < 0)
        row = m_history->rowOf({false, m_explanation->place.read != kNoEvent ? m_explanation->place.read
                                                                             : m_explanation->writer});
    // Or else the access that left what the visible launch found.
    if (row < 0 && history.beforeStart > 0)
        row = m_history->rowOf(history.accesses[history.beforeStart - 1]);
    m_table->doItemsLayout();
    m_table->scrollTo(m_history->index(std::max(0, row - 1), 0), QAbstractItemView::PositionAtTop);
}

void CellPanel::resizeEvent(QResizeEvent* event) {
    QScrollArea::resizeEvent(event);
    arrange();
}

} // namespace blockscope
