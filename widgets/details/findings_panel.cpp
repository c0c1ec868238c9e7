#include "widgets/details/findings_panel.h"

#include "widgets/base/background_job.h"
#include "widgets/base/labels.h"
#include "widgets/details/finding_note.h"
#include "widgets/details/findings_list.h"
#include "widgets/model/run_wording.h"
#include "widgets/model/selection.h"
#include "widgets/source/line_notes.h"

#include <QAction>
#include <QBoxLayout>
#include <QPushButton>

#include <algorithm>

namespace blockscope {
namespace {

QString cleanMessage(const AnalyzedRun& run) {
    if (run.analysis.verdict == Verdict::Incomplete)
        return FindingsPanel::tr(
            "Nothing was found in what could be checked, but that does not make the run clean.");
    if (run.whole().summary) {
        std::uint64_t accesses = 0;
        for (const BufferAccesses& use : run.whole().uses)
            accesses += use.accesses;
        return FindingsPanel::tr("The check of all %1 accesses of this run found no race and no other fault.")
            .arg(numberText(accesses));
    }
    return FindingsPanel::tr("The log of this run (%1 in %2) shows no race and no other fault.")
        .arg(countedText(run.whole().trace.events.size(), "event"),
             countedText(run.whole().analysis.blocks.size(), "block"));
}

/// Empty if the finding's example is visible.
QString whereabouts(const AnalyzedRun& run, std::size_t index) {
    if (!showsFinding(run, index) && !run.whole().trace.launches.empty())
        return "\n" + FindingsPanel::tr("This is not in the visible launch. Click the finding to go to it.");
    if (run.analysis.findings[index].example.empty() && !run.whole().analysis.findings[index].example.empty())
        return "\n" +
               FindingsPanel::tr("The visible launch has it too. Click the finding to go to this example.");
    return {};
}

/// With nothing wrong, what is slow is the most that there is to say.
QString costlyLines(const AnalyzedRun& run) {
    QString text;
    for (const SourceFile& source : run.whole().trace.sources)
        for (const auto& [line, note] : lineNotesOf(run.analysis, nullptr, source.name))
            if (!note.measure.isEmpty())
                text += "\n" +
                        (&source == run.whole().trace.sources.data()
                             ? FindingsPanel::tr("Line %1").arg(line)
                             : lineText(run.whole().trace, source.name, line)) +
                        ": " + note.measure;
    return text.isEmpty()
               ? text
               : "\n\n" + FindingsPanel::tr("Slower than it could be, which is no finding:") + text;
}

} // namespace

FindingsPanel::FindingsPanel(Selection* selection, const Actions& actions, QWidget* parent)
    : QScrollArea(parent), m_selection(selection), m_bar(new QWidget),
      m_position(plainLabel({}, Theme::strongFont(11), theme().muted)),
      m_previous(smallButtonFor(actions.previous, "\u2039")), m_next(smallButtonFor(actions.next, "\u203a")),
      m_wrongCell(smallButtonFor(actions.wrongCell, tr("Explain a wrong cell"))), m_fixAction(actions.fix),
      m_fix(smallButtonFor(actions.fix, tr("Try a fix"))), m_list(new FindingsList(selection)),
      m_note(new FindingNote({"message", "advice", "doubts"})) {
    setFrameShape(QFrame::NoFrame);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    setAccessibleName(tr("What the picked finding means"));
    m_position->setObjectName("findingPosition");
    auto* bar = new QHBoxLayout(m_bar);
    bar->setContentsMargins({});
    bar->setSpacing(scaled(6));
    for (QWidget* part : QWidgetList{m_previous, m_next, m_position})
        bar->addWidget(part);
    bar->addStretch(1);
    bar->addWidget(m_fix);
    bar->addWidget(m_wrongCell);
    auto* contents = new QWidget;
    contents->setObjectName("contents");
    for (QWidget* part : QWidgetList{m_bar, m_list, m_note})
        part->setParent(contents);
    setWidget(contents);

    for (const auto signal : {&Selection::runChanged, &Selection::findingChanged})
        connect(selection, signal, this, &FindingsPanel::refresh);
    connect(m_fixAction, &QAction::changed, this, &FindingsPanel::refresh);
    refresh();
}

void FindingsPanel::refresh() {
    const AnalyzedRun* run = m_selection->isConcealed() ? nullptr : m_selection->run().get();
    const Finding* finding = m_selection->finding();
    const std::size_t count = run ? run->analysis.findings.size() : 0;
    for (QPushButton* button : {m_previous, m_next})
        button->setVisible(count > 1);
    m_wrongCell->setVisible(run && run->analysis.wrongCells > 0);
    m_fix->setVisible(m_fixAction->isVisible() && run && run->origin != Origin::File && finding &&
                      !finding->proposals.empty());
    m_bar->setVisible(finding || !m_wrongCell->isHidden());
    if (run)
        showWords(*run);
    else if (m_selection->isConcealed())
        m_note->setWords(tr("The findings are hidden until the result is revealed."),
                         tr("Will the result be right? Is there a race?"));
    else
        m_note->setWords(tr("What the run's log proves will be listed here."), {});
    arrange();
}

void FindingsPanel::showWords(const AnalyzedRun& run) {
    const Finding* finding = m_selection->finding();
    QString advice = m_selection->copy() ? tr("Click a cell to see who wrote it.") : QString();
    if (finding)
        advice = qtText(finding->advice) + whereabouts(run, m_selection->findingIndex());
    else if (run.analysis.wrongCells > 0)
        advice = tr("The result is wrong all the same. Click a hatched cell to see what it came from.");
    else if (run.analysis.result == Result::Wrong && run.whole().trace.reference)
        advice = tr("The result is wrong all the same. See what the program printed.");
    else if (run.analysis.result == Result::Wrong)
        advice = tr("The program reports a failure all the same, by its exit status. Click an output cell to "
                    "see what it came from, or give a correct program as the reference.");
    QStringList reasons;
    for (const std::string& reason : run.analysis.incompleteReasons)
        reasons << qtText(reason);
    m_note->setWords(finding ? qtText(finding->message) : cleanMessage(run) + costlyLines(run), advice,
                     reasons.join('\n'));
}

void FindingsPanel::showPosition(int width) {
    const Finding* finding = m_selection->finding();
    if (!finding) {
        m_position->clear();
        m_wrongCell->setText(tr("Explain a wrong cell"));
        return;
    }
    const QString place = tr("%1 of %2")
                              .arg(numberText(m_selection->findingIndex() + 1),
                                   numberText(m_selection->run()->analysis.findings.size()));
    const QString graded = place + kSeparator + qtText(gradeOf(*finding));
    const QString cases = casesText(*finding);
    for (const QString& wrongCell : {tr("Explain a wrong cell"), tr("Wrong cell")}) {
        m_wrongCell->setText(wrongCell);
        for (const QString& text : QStringList{graded + ", " + cases, graded, place}) {
            m_position->setText(text);
            m_bar->layout()->invalidate();
            if (m_bar->sizeHint().width() <= width)
                return;
        }
    }
}

void FindingsPanel::arrange() {
    const int gap = scaled(4);
    const int width = viewport()->width();
    showPosition(width);
    m_bar->layout()->invalidate();
    m_bar->setGeometry(0, 0, width, m_bar->isHidden() ? 0 : m_bar->sizeHint().height());
    const int top = m_bar->isHidden() ? 0 : m_bar->height() + gap;
    const int room = maximumViewportSize().height() - top - gap;
    // The list gives way to the words, down to its picked row.
    const int count = m_list->count();
    double growth = 1;
    int noteHeight = 0;
    for (const int pixels : kDetailsTextSizes) {
        growth = growthOfRows(pixels, width);
        const int left = room - std::min(count, 4) * FindingsList::heightOfRow(growth);
        if (pixels == kDetailsTextSizes.back() || m_note->fitsAt({width, left}, pixels)) {
            noteHeight = m_note->heightAt(width, pixels);
            m_note->setTextSize(pixels);
            break;
        }
    }
    m_list->setGrowth(growth);
    const int rowHeight = FindingsList::heightOfRow(growth);
    const int rows = std::min(count, std::max(1, (room - noteHeight) / rowHeight));
    m_list->setGeometry(0, top, width, rows * rowHeight);
    m_list->setVisible(rows > 0);
    m_note->setGeometry(0, top + (rows > 0 ? rows * rowHeight + gap : 0), width, noteHeight);
    widget()->resize(width, std::max(viewport()->height(), m_note->y() + noteHeight));
}

void FindingsPanel::resizeEvent(QResizeEvent* event) {
    QScrollArea::resizeEvent(event);
    arrange();
}

} // namespace blockscope
