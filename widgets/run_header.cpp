#include "widgets/run_header.h"

#include "widgets/chip_flow.h"
#include "widgets/labels.h"
#include "widgets/launch_chooser.h"
#include "widgets/run_wording.h"
#include "widgets/selection.h"

#include <QBoxLayout>

namespace blockscope {
namespace {

Chip resultChip(const AnalyzedRun& run) {
    const Analysis& analysis = run.analysis;
    if (const auto& program = run.trace.program)
        return Chip::pill(toneOf(*program), program->end == ProgramEnd::Crashed ? Mark::Cross : Mark::None,
                          endingText(*program));
    if (analysis.result == Result::Unchecked)
        return Chip::pill(Tone::Neutral, Mark::Ring, RunHeader::tr("Result: not checked"));
    if (analysis.result == Result::Right)
        return Chip::pill(Tone::Good, Mark::Check, RunHeader::tr("Result: right"));
    return Chip::pill(Tone::Bad, Mark::Cross,
                      analysis.checkedCells == 1
                          ? RunHeader::tr("Result: wrong")
                          : RunHeader::tr("Result: %1 of %2 cells wrong")
                                .arg(numberText(analysis.wrongCells), numberText(analysis.checkedCells)));
}

Chip findingsChip(const std::vector<Finding>& findings) {
    QString text = qtText(findings.front().title);
    if (findings.size() > 1)
        text = RunHeader::tr("%1, and %2 more").arg(text, numberText(findings.size() - 1));
    const Severity worst = std::ranges::max_element(findings, {}, &Finding::severity)->severity;
    return Chip::pill(toneOf(worst), Mark::Triangle, text);
}

Chip plainRunsChip(const PlainRuns& runs) {
    QString text =
        RunHeader::tr("Wrong in %1 of %2 plain runs").arg(numberText(runs.wrong), numberText(runs.total));
    if (runs.timedOut)
        text = runs.total == 0 ? RunHeader::tr("A plain run timed out")
                               : RunHeader::tr("%1, then one timed out").arg(text);
    return Chip::pill(runs.wrong > 0 || runs.timedOut ? Tone::Bad : Tone::Neutral, Mark::None, text);
}

QString sourceLabel(const AnalyzedRun& run) {
    const RunInfo& info = run.trace.run;
    const bool recorded = info.backend == Backend::Gpu && run.origin == Origin::File;
    QStringList parts;
    if (info.backend == Backend::Simulator)
        parts << RunHeader::tr("Simulator");
    else
        parts << (recorded ? RunHeader::tr("Recording") : RunHeader::tr("Live GPU"));
    parts << qtText(info.deviceTitle.empty() ? info.device : info.deviceTitle);
    if (recorded && !info.date.empty())
        parts << qtText(info.date).section('T', 0, 0);
    if (info.schedule)
        parts << qtText(nameOf(*info.schedule));
    if (info.jitterNs > 0)
        parts << RunHeader::tr("jitter up to %1 ns").arg(numberText(info.jitterNs));
    return parts.join(kSeparator);
}

QString settingsText(const Trace& trace) {
    QStringList parts;
    for (const ParameterValue& parameter : trace.subject.parameters)
        parts << qtText(parameter.id) + "=" + QString::number(parameter.value);
    if (trace.program && !trace.program->arguments.empty()) {
        QStringList words;
        std::ranges::transform(trace.program->arguments, std::back_inserter(words), qtText);
        parts << RunHeader::tr("arguments: %1").arg(words.join(' ').simplified());
    }
    parts << qtText(nameOf(trace.run.build)) << RunHeader::tr("seed %1").arg(trace.run.seed);
    return parts.join(kSeparator);
}

std::vector<Chip> verdictChips(const AnalyzedRun& run) {
    const Analysis& analysis = run.analysis;
    std::vector<Chip> chips{resultChip(run)};
    if (!analysis.findings.empty())
        chips.push_back(findingsChip(analysis.findings));
    if (!analysis.incompleteReasons.empty())
        chips.push_back(Chip::pill(Tone::Warning, Mark::Ring, RunHeader::tr("Check incomplete")));
    if (const auto& blocks = run.trace.run.loggedBlocks)
        chips.push_back(Chip::pill(
            Tone::Warning, Mark::None,
            blocks->first == blocks->last
                ? RunHeader::tr("Only block %1 logged").arg(blocks->first)
                : RunHeader::tr("Only blocks %1 to %2 logged").arg(blocks->first).arg(blocks->last)));
    if (analysis.verdict == Verdict::Clean)
        chips.push_back(Chip::pill(Tone::Good, Mark::Check, RunHeader::tr("No findings")));
    const PlainRuns& plain = run.trace.plainRuns;
    if ((plain.total > 0 && analysis.result != Result::Unchecked) || plain.timedOut)
        chips.push_back(plainRunsChip(plain));
    chips.push_back(Chip::pill(Tone::Neutral, Mark::None, sourceLabel(run)));
    chips.push_back(Chip::note(settingsText(run.trace)));
    return chips;
}

} // namespace

RunHeader::RunHeader(Selection* selection, QWidget* parent)
    : QWidget(parent), m_selection(selection), m_titleRow(new QHBoxLayout),
      m_title(paragraph(tr("No run yet"), Theme::strongFont(21))),
      m_explanation(paragraph({}, Theme::font(14), theme().muted)), m_launches(new LaunchChooser(selection)),
      m_verdicts(new ChipFlow(30)), m_doubts(paragraph({}, Theme::font(), theme().warning)) {
    m_title->setObjectName("title");
    m_explanation->setObjectName("explanation");
    m_verdicts->setObjectName("verdicts");
    m_verdicts->setAccessibleName(tr("Verdicts"));
    m_doubts->setObjectName("doubts");
    m_doubts->hide();
    m_launches->hide();

    m_titleRow->addWidget(m_title, 1);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(3);
    column->addLayout(m_titleRow);
    column->addWidget(m_explanation);
    column->addWidget(m_launches);
    column->addSpacing(4);
    column->addWidget(m_verdicts);
    column->addWidget(m_doubts);
    connect(selection, &Selection::runChanged, this, &RunHeader::refresh);
}

void RunHeader::addButton(QWidget* button) {
    m_titleRow->addWidget(button, 0, Qt::AlignTop);
}

void RunHeader::refresh() {
    const AnalyzedRun& run = m_selection->run()->whole();
    const Subject& subject = run.trace.subject;
    QStringList names{qtText(subject.title), qtText(subject.variantTitle)};
    names.removeAll(QString());
    m_title->setText(names.join(kSeparator));
    const bool offersLaunches = run.trace.program && run.trace.launches.size() > 1 && !m_isFigure;
    m_explanation->setText(run.trace.program ? launchesText(run.trace, m_selection->run()->launchRange())
                                             : qtText(subject.explanation).simplified());
    m_explanation->setVisible(!offersLaunches);
    m_launches->setVisible(offersLaunches);
    m_verdicts->setChips(verdictChips(run));

    QStringList reasons;
    for (const std::string& reason : run.analysis.incompleteReasons)
        reasons << qtText(reason);
    // The findings card lists them all.
    constexpr int kMostReasons = 2;
    m_doubts->setText(reasons.mid(0, kMostReasons).join(' '));
    m_doubts->setVisible(!reasons.isEmpty());
}

} // namespace blockscope
