#include "widgets/header/verdict_chips.h"

#include "gpu/run/program_outcome.h"
#include "widgets/model/run_wording.h"

#include <algorithm>

namespace blockscope {
namespace {

Chip resultChip(const AnalyzedRun& run) {
    const Analysis& analysis = run.analysis;
    if (run.trace.program && analysis.result == Result::Wrong && analysis.wrongCells == 0)
        return Chip::pill(Tone::Bad, Mark::Cross,
                          QObject::tr("Result: wrong (exit status %1)").arg(run.trace.program->status));
    if (const auto& program = run.trace.program; program && analysis.result == Result::Unchecked)
        return Chip::pill(toneOf(*program), program->end == ProgramEnd::Crashed ? Mark::Cross : Mark::None,
                          endingText(*program));
    if (run.trace.isPaused())
        return Chip::pill(Tone::Neutral, Mark::Ring, QObject::tr("Paused: no result yet"));
    if (analysis.result == Result::Unchecked)
        return Chip::pill(Tone::Neutral, Mark::Ring, QObject::tr("Result: not checked"));
    if (analysis.result == Result::Right)
        return Chip::pill(Tone::Good, Mark::Check, QObject::tr("Result: right"));
    return Chip::pill(Tone::Bad, Mark::Cross,
                      analysis.checkedCells == 1
                          ? QObject::tr("Result: wrong")
                          : QObject::tr("Result: %1 of %2 cells wrong")
                                .arg(numberText(analysis.wrongCells), numberText(analysis.checkedCells)));
}

Chip findingsChip(const std::vector<Finding>& findings) {
    QString text = qtText(findings.front().title);
    if (findings.size() > 1)
        text = QObject::tr("%1, and %2 more").arg(text, numberText(findings.size() - 1));
    if (std::ranges::all_of(findings, &Finding::isIntended))
        return Chip::pill(Tone::Neutral, Mark::Triangle, QObject::tr("Intended: %1").arg(text));
    const auto worst =
        std::ranges::max_element(findings, {}, [](const Finding& each) { return toneOf(each); });
    return Chip::pill(toneOf(*worst), Mark::Triangle, text);
}

Chip plainRunsChip(const PlainRuns& runs) {
    QString text =
        QObject::tr("Wrong in %1 of %2 plain runs").arg(numberText(runs.wrong), numberText(runs.total));
    if (runs.timedOut)
        text = runs.total == 0 ? QObject::tr("A plain run timed out")
                               : QObject::tr("%1, then one timed out").arg(text);
    return Chip::pill(runs.wrong > 0 || runs.timedOut ? Tone::Bad : Tone::Neutral, Mark::None, text);
}

QString sourceLabel(const AnalyzedRun& run) {
    const RunInfo& info = run.trace.run;
    const bool recorded = info.backend == Backend::Gpu && run.origin != Origin::Live;
    QStringList parts;
    if (info.backend == Backend::Simulator)
        parts << QObject::tr("Simulator");
    else
        parts << (recorded ? QObject::tr("Recording") : QObject::tr("Live GPU"));
    parts << qtText(info.deviceTitle.empty() ? info.device : info.deviceTitle);
    if (recorded && !info.date.empty())
        parts << qtText(info.date).section('T', 0, 0);
    if (run.trace.manual)
        parts << QObject::tr("by hand");
    else if (info.schedule)
        parts << qtText(nameOf(*info.schedule));
    if (run.summary)
        parts << QObject::tr("summarized");
    if (!run.trace.details.empty() && !run.trace.details.back().isSameExecution)
        parts << QObject::tr("detail from another execution");
    if (info.jitterNs > 0)
        parts << QObject::tr("jitter up to %1 ns").arg(numberText(info.jitterNs));
    return parts.join(kSeparator);
}

QString settingsText(const Trace& trace) {
    QStringList parts;
    for (const ParameterValue& parameter : trace.subject.parameters)
        parts << qtText(parameter.id) + "=" + QString::number(parameter.value);
    if (trace.program && !trace.program->arguments.empty()) {
        QStringList words;
        std::ranges::transform(trace.program->arguments, std::back_inserter(words), qtText);
        parts << QObject::tr("arguments: %1").arg(words.join(' ').simplified());
    }
    parts << qtText(nameOf(trace.run.build));
    parts << (trace.manual ? countedText(trace.manual->movesMade, "move")
                           : QObject::tr("seed %1").arg(trace.run.seed));
    return parts.join(kSeparator);
}

} // namespace

std::vector<Chip> originChips(const AnalyzedRun& run) {
    return {Chip::pill(Tone::Neutral, Mark::None, sourceLabel(run)), Chip::note(settingsText(run.trace))};
}

std::vector<Chip> verdictChips(const AnalyzedRun& run) {
    const Analysis& analysis = run.analysis;
    std::vector<Chip> chips{resultChip(run)};
    if (!analysis.findings.empty())
        chips.push_back(findingsChip(analysis.findings));
    if (!analysis.incompleteReasons.empty() && !run.trace.isPaused())
        chips.push_back(Chip::pill(Tone::Warning, Mark::Ring, QObject::tr("Check incomplete")));
    if (const auto& blocks = run.trace.run.loggedBlocks; blocks && !run.whole().summary)
        chips.push_back(Chip::pill(
            Tone::Warning, Mark::None,
            blocks->first == blocks->last
                ? QObject::tr("Only block %1 logged").arg(blocks->first)
                : QObject::tr("Only blocks %1 to %2 logged").arg(blocks->first).arg(blocks->last)));
    if (analysis.verdict == Verdict::Clean && analysis.findings.empty())
        chips.push_back(run.whole().analysis.result == Result::Wrong
                            ? Chip::pill(Tone::Neutral, Mark::Ring, QObject::tr("No finding explains it"))
                            : Chip::pill(Tone::Good, Mark::Check, QObject::tr("No findings")));
    if (const auto unchecked = uncheckedSourcesOf(run.whole().trace);
        !unchecked.empty() && !run.trace.launches.empty())
        chips.push_back(Chip::pill(
            Tone::Warning, Mark::Ring,
            unchecked.size() == 1 ? QObject::tr("No kernel of %1 ran").arg(qtText(unchecked.front()))
                                  : QObject::tr("No kernel of %1 and %2 more ran")
                                        .arg(qtText(unchecked.front()), numberText(unchecked.size() - 1))));
    const std::optional<PlainRuns> plain = run.plainRuns();
    if (!plain && analysis.result != Result::Unchecked)
        chips.push_back(Chip::pill(Tone::Neutral, Mark::Ring, QObject::tr("Plain runs follow")));
    else if (plain && ((plain->total > 0 && analysis.result != Result::Unchecked) || plain->timedOut))
        chips.push_back(plainRunsChip(*plain));
    std::ranges::copy(originChips(run), std::back_inserter(chips));
    return chips;
}

} // namespace blockscope
