#include "widgets/scheduler/scheduler_status.h"

#include "gpu/run/outcome.h"
#include "gpu/support/wording.h"
#include "widgets/model/selection.h"
#include "widgets/model/step.h"
#include "widgets/scheduler/scheduler_source.h"

#include <algorithm>

namespace blockscope {
namespace {

SchedulerStatus statusOfEndedRun(const AnalyzedRun& run, bool isConcealed) {
    const Analysis& analysis = run.analysis;
    const LaunchEnd end = run.trace.launches.empty() ? LaunchEnd::Finished : run.trace.launches.back().end;
    if (isConcealed)
        return {QObject::tr("The run is over.")};
    if (end == LaunchEnd::Hung)
        return {QObject::tr("The run hangs: no thread can get any further."), Tone::Bad};
    if (end != LaunchEnd::Finished)
        return {QObject::tr("The run could not go on to its end."), Tone::Warning};
    if (analysis.result == Result::Wrong)
        return {QObject::tr("This order gives a wrong result: %1.")
                    .arg(QString::fromStdString(resultSummary(analysis))),
                Tone::Bad};
    if (analysis.result == Result::Unchecked)
        return {QObject::tr("The run has ended.")};
    if (std::ranges::count(analysis.findings, FindingKind::Race, &Finding::kind) > 0)
        return {QObject::tr("This order gives the right result, but the race is still there."),
                Tone::Warning};
    return {QObject::tr("This order gives the right result."), Tone::Good};
}

SchedulerStatus statusOfPausedRun(const AnalyzedRun& run, const ManualRun& manual) {
    const Trace& trace = run.trace;
    if (std::ranges::count(manual.groups, GroupState::Ready, &LaneGroup::state) == 0)
        return {QObject::tr("All that can go only spin or loop. Finish the run to see whether it hangs."),
                Tone::Warning};
    if (trace.launches.size() > 1 && trace.launches.back().eventCount == 0)
        return {QObject::tr("Launch %1 (%2) can begin, now that every block of the one before has ended.")
                    .arg(trace.launches.size())
                    .arg(QString::fromStdString(trace.launches.back().kernel))};
    if (manual.movesMade == 0)
        return {QObject::tr("Click who goes next. The arrows go on until it waits.")};
    const auto event = eventOfLastMove(trace);
    return {event ? QObject::tr("Move %1: %2.")
                        .arg(manual.movesMade)
                        .arg(stepSentence(run, requestOf(trace, *event)))
                  : QObject::tr("Move %1 changed nothing in memory.").arg(manual.movesMade)};
}

} // namespace

SchedulerStatus schedulerStatusOf(const SchedulerSource& schedule) {
    if (const auto& refusal = schedule.refusal())
        return {refusal->reason, Tone::Bad};
    const RunPointer& run = schedule.selection()->run();
    if (!run || !run->trace.manual)
        return {QObject::tr("Starting the simulator…")};
    return run->trace.isPaused() ? statusOfPausedRun(*run, *run->trace.manual)
                                 : statusOfEndedRun(*run, schedule.selection()->isConcealed());
}

QStringList lastAccessesOf(const AnalyzedRun& run, int count) {
    const bool byThread = stepsByThread(run.trace);
    QStringList sentences;
    for (auto end = static_cast<EventIndex>(run.trace.events.size()); end > 0 && sentences.size() < count;) {
        if (!run.trace.events[--end].isAccess())
            continue;
        const EventRun step = byThread ? EventRun{end, end + 1} : requestOf(run.trace, end);
        sentences.prepend(stepSentence(run, step));
        end = step.first;
    }
    return sentences;
}

} // namespace blockscope
