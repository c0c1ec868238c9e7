#include "widgets/findings_panel.h"

#include "gpu/support/wording.h"
#include "widgets/background_job.h"
#include "widgets/choice_list.h"
#include "widgets/labels.h"
#include "widgets/line_notes.h"
#include "widgets/run_wording.h"
#include "widgets/selection.h"

#include <QBoxLayout>
#include <QScrollArea>

#include <set>

namespace blockscope {
namespace {

Choice choiceOf(const Finding& finding) {
    std::set<std::uint32_t> numbers;
    for (const FindingSite& site : finding.sites)
        if (site.line > 0)
            numbers.insert(site.line);
    QStringList lines;
    for (const std::uint32_t number : numbers)
        lines << QString::number(number);
    const QString form = lines.size() > 1 ? FindingsPanel::tr("lines %1") : FindingsPanel::tr("line %1");
    return {qtText(finding.title), lines.isEmpty() ? QString() : form.arg(lines.join(", ")),
            toneOf(finding.severity),
            QString("%1\n%2, %3")
                .arg(qtText(finding.title), qtText(nameOf(finding.severity)),
                     qtText(counted(static_cast<std::int64_t>(finding.count), "case")))};
}

QString cleanMessage(const AnalyzedRun& run) {
    if (run.analysis.verdict == Verdict::Incomplete)
        return FindingsPanel::tr(
            "Nothing was found in what could be checked, but that does not make the run clean.");
    return FindingsPanel::tr("The log of this run (%1 in %2) shows no race and no other fault.")
        .arg(qtText(counted(static_cast<std::int64_t>(run.whole().trace.events.size()), "event")),
             qtText(counted(static_cast<std::int64_t>(run.whole().analysis.blocks.size()), "block")));
}

/// Empty if the finding's example is on show.
QString whereabouts(const AnalyzedRun& run, std::size_t index) {
    if (!showsFinding(run, index))
        return "\n" + FindingsPanel::tr("This is not in the launch on show. Click the finding to go to it.");
    if (run.analysis.findings[index].example.empty() && !run.whole().analysis.findings[index].example.empty())
        return "\n" +
               FindingsPanel::tr("The launch on show has it too. Click the finding to go to this example.");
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

FindingsPanel::FindingsPanel(Selection* selection, QWidget* parent)
    : QWidget(parent), m_selection(selection), m_list(new ChoiceList(ChoiceList::Look::Findings, 2)),
      m_message(paragraph({}, Theme::font())), m_advice(paragraph({}, Theme::strongFont())),
      m_doubts(paragraph({}, Theme::font(), theme().warning)) {
    m_list->setObjectName("findings");
    m_list->setAccessibleName(tr("Findings"));
    m_message->setObjectName("message");
    m_advice->setObjectName("advice");

    auto* note = new QFrame;
    note->setObjectName("note");
    auto* words = new QVBoxLayout(note);
    words->setContentsMargins(12, 9, 12, 9);
    for (QLabel* label : {m_message, m_advice, m_doubts}) {
        label->setTextInteractionFlags(Qt::TextSelectableByMouse);
        words->addWidget(label);
    }
    auto* contents = new QWidget;
    contents->setObjectName("contents");
    auto* hugging = new QVBoxLayout(contents);
    hugging->setContentsMargins({});
    hugging->setSpacing(0);
    hugging->addWidget(note);
    hugging->addStretch(1);
    auto* scroller = new QScrollArea;
    scroller->setFrameShape(QFrame::NoFrame);
    scroller->setWidgetResizable(true);
    scroller->setWidget(contents);
    scroller->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);

    // A long list and the note share the height; a short one leaves the rest to the note.
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 4);
    column->addWidget(m_list, 2);
    column->addWidget(scroller, 3);

    for (const auto signal : {&Selection::runChanged, &Selection::findingChanged})
        connect(selection, signal, this, &FindingsPanel::refresh);
    connect(m_list, &ChoiceList::picked, selection, &Selection::pickFinding);
    // The row that is picked already still leads back to its launch.
    connect(m_list, &QListWidget::pressed, this, [this](const QModelIndex& row) {
        if (!m_selection->job()->isBusy())
            m_selection->pickFinding(row.row());
    });
}

void FindingsPanel::refresh() {
    const AnalyzedRun& run = *m_selection->run();
    std::vector<Choice> choices;
    std::ranges::transform(run.analysis.findings, std::back_inserter(choices), choiceOf);
    m_list->setChoices(choices, static_cast<int>(m_selection->findingIndex()));
    m_list->setVisible(!choices.empty());

    const Finding* finding = m_selection->finding();
    m_message->setText(finding ? qtText(finding->message) : cleanMessage(run) + costlyLines(run));
    if (finding)
        m_advice->setText(qtText(finding->advice) + whereabouts(run, m_selection->findingIndex()));
    else if (run.analysis.result == Result::Wrong)
        m_advice->setText(tr("The result is wrong all the same. Click a hatched cell to see who wrote it."));
    else
        m_advice->setText(m_selection->copy() ? tr("Click a cell to see who wrote it.") : QString());
    QStringList reasons;
    for (const std::string& reason : run.analysis.incompleteReasons)
        reasons << qtText(reason);
    m_doubts->setText(reasons.join('\n'));
    m_doubts->setVisible(!reasons.isEmpty());
}

} // namespace blockscope
