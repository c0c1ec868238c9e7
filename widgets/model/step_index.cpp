#include "widgets/model/step_index.h"

#include "gpu/analysis/wording/phrases.h"
#include "widgets/model/run_wording.h"

#include <algorithm>
#include <tuple>

namespace blockscope {
namespace {

/// Which event a moment tells of has no bearing on what has happened.
bool cutsEarlier(const Moment& a, const Moment& b) {
    return std::tie(a.time, a.end) < std::tie(b.time, b.end);
}

} // namespace

QString endSentence(const Trace& trace) {
    if (trace.isPaused())
        return QObject::tr("Paused until the next move.");
    if (trace.hasSummary() && trace.details.empty())
        return QObject::tr(
            "Too large to log. Click a block, a cell or a finding to replay it and step through it.");
    if (trace.events.empty() && !trace.hasSummary())
        return QObject::tr("No thread ran.");
    if (trace.launches.back().end == LaunchEnd::Hung)
        return QObject::tr("The kernel hangs: nothing more will happen.");
    return trace.launches.back().end == LaunchEnd::Finished ? QObject::tr("The run has ended.")
                                                            : QObject::tr("The log ends here.");
}

std::span<const StepIndex::Request> StepIndex::Steps::requestsOf(std::size_t step) const {
    const std::uint32_t first = step == 0 ? 0 : ends[step - 1];
    return std::span(requests).subspan(first, ends[step] - first);
}

std::size_t StepIndex::Steps::doneAt(const std::optional<Moment>& moment) const {
    return moment ? std::ranges::upper_bound(moments, *moment, cutsEarlier) - moments.begin() : size();
}

StepIndex::StepIndex(RunPointer run, const std::stop_token& stop) : m_run(std::move(run)) {
    const Trace& trace = m_run->trace;
    const bool byThread = stepsByThread(trace);
    std::vector<Request> accesses;
    std::vector<Request> arrivals;
    std::uint64_t lastTime = 0;
    for (const Launch& launch : trace.launches) {
        for (EventIndex index = launch.firstEvent; index < launch.firstEvent + launch.eventCount;) {
            throwIfStopped(stop);
            const Event& event = trace.events[index];
            const EventRun lanes{index,
                                 byThread && event.isAccess() ? index + 1 : requestOf(trace, index).end};
            if (event.isAccess() && (event.buffer == kNoBuffer || !trace.buffer(event.buffer).internal))
                accesses.push_back({event.time, lanes});
            else if (event.kind == EventKind::Barrier || event.kind == EventKind::BarrierArrive)
                arrivals.push_back({event.time, lanes});
            lastTime = std::max(lastTime, event.kind == EventKind::Stopped ? 0 : event.time);
            index = lanes.end;
        }
        m_launchEnds.push_back(Moment::at(lastTime));
    }
    m_accesses = group(std::move(accesses));
    m_barriers = group(lastArrivals(arrivals));
}

StepIndex::Steps StepIndex::group(std::vector<Request> requests) const {
    const RunInfo& info = m_run->trace.run;
    const bool hasTies = info.backend == Backend::Gpu;
    std::sort(requests.begin(), requests.end(), [](const Request& a, const Request& b) {
        return std::tie(a.time, a.lanes.first) < std::tie(b.time, b.lanes.first);
    });
    Steps steps;
    for (std::uint32_t first = 0, end = 1; first < requests.size(); first = end++) {
        while (hasTies && end < requests.size() &&
               requests[end].time - requests[first].time < std::max(1U, info.timerTick))
            ++end;
        const Request& last = requests[end - 1];
        steps.ends.push_back(end);
        steps.moments.push_back(hasTies ? Moment{last.time, kNoEvent, last.lanes.end - 1}
                                        : Moment{last.time, last.lanes.end});
    }
    steps.requests = std::move(requests);
    return steps;
}

std::vector<StepIndex::Request> StepIndex::lastArrivals(const std::vector<Request>& arrivals) const {
    std::map<std::pair<LaunchBlock, std::uint64_t>, const Request*> wanted;
    for (const BlockSpan& block : m_run->analysis.blocks)
        for (const TimeSpan& wait : block.barrierWaits)
            wanted[{{block.launch, block.block}, wait.end}] = nullptr;
    for (const Request& arrival : arrivals)
        if (const auto found = wanted.find({blockOfEvent(m_run->trace, arrival.lanes.first), arrival.time});
            found != wanted.end())
            found->second = &arrival;
    std::vector<Request> last;
    for (const auto& [place, arrival] : wanted)
        if (arrival)
            last.push_back(*arrival);
    return last;
}

std::span<const StepIndex::Request> StepIndex::requestsBetween(std::uint64_t first,
                                                               std::uint64_t last) const {
    const auto begin = std::ranges::lower_bound(m_accesses.requests, first, {}, &Request::time);
    return {begin, std::ranges::upper_bound(begin, m_accesses.requests.end(), last, {}, &Request::time)};
}

std::size_t StepIndex::positionOf(const std::optional<Moment>& moment) const {
    return moment ? m_accesses.doneAt(moment) : count() + 1;
}

std::optional<Moment> StepIndex::momentAt(std::size_t position) const {
    if (position > count())
        return std::nullopt;
    return position == 0 ? Moment::start() : m_accesses.moments[position - 1];
}

Moment StepIndex::momentAtTime(std::uint64_t time) const {
    const std::size_t done = m_accesses.doneAt(Moment::at(time));
    if (done == 0)
        return Moment::at(time);
    const Moment& latest = m_accesses.moments[done - 1];
    return latest.time == time ? latest : Moment{time, kNoEvent, latest.latestEvent().value_or(kNoEvent)};
}

std::optional<Moment> StepIndex::momentFor(Stride stride, std::size_t step, const Focus& focus) const {
    const Trace& trace = m_run->trace;
    const Steps& steps = stride == Stride::Access ? m_accesses : m_barriers;
    // A barrier is the whole block's, whoever comes last.
    const Focus wanted = stride == Stride::Access ? focus : Focus{.block = focus.block};
    Moment moment = steps.moments[step];
    if (wanted.isEmpty())
        return moment;
    for (const Request& request : steps.requestsOf(step)) {
        const std::uint32_t launch = trace.launchIndexOf(request.lanes.first);
        const EventIndex end = wanted.thread ? request.lanes.end : request.lanes.first + 1;
        for (EventIndex index = request.lanes.first; index < end; ++index) {
            if (wanted.matches(trace, launch, trace.events[index])) {
                moment.told = index;
                return moment;
            }
        }
    }
    return std::nullopt;
}

std::optional<Moment> StepIndex::next(const std::optional<Moment>& from, Stride stride,
                                      const Focus& focus) const {
    if (!from)
        return std::nullopt;
    const Steps& steps = stride == Stride::Access ? m_accesses : m_barriers;
    std::optional<Moment> found;
    for (std::size_t step = steps.doneAt(from); stride != Stride::Launch && !found && step < steps.size();
         ++step)
        found = momentFor(stride, step, focus);
    const auto boundary = std::ranges::upper_bound(m_launchEnds, *from, cutsEarlier);
    if (stride != Stride::Access && m_launchEnds.end() - boundary > 1 &&
        (!found || cutsEarlier(*boundary, *found)))
        return *boundary;
    return found;
}

Moment StepIndex::previous(const std::optional<Moment>& from, Stride stride, const Focus& focus) const {
    const Steps& steps = stride == Stride::Access ? m_accesses : m_barriers;
    const auto isEarlier = [&from](const Moment& moment) { return !from || cutsEarlier(moment, *from); };
    std::optional<Moment> found;
    for (std::size_t step = steps.doneAt(from); stride != Stride::Launch && !found && step > 0; --step)
        if (isEarlier(steps.moments[step - 1]))
            found = momentFor(stride, step - 1, focus);
    Moment latest = found.value_or(Moment::start());
    for (std::size_t launch = 0; stride != Stride::Access && launch + 1 < m_launchEnds.size(); ++launch)
        if (isEarlier(m_launchEnds[launch]) && cutsEarlier(latest, m_launchEnds[launch]))
            latest = m_launchEnds[launch];
    return latest;
}

QString StepIndex::launchEndSentence(std::uint32_t launch) const {
    const std::vector<Launch>& launches = m_run->trace.launches;
    return QObject::tr("launch %1 has ended; next is %2")
        .arg(numberText(m_run->launchNumber(launch)), qtText(kernelPhrase(launches[launch + 1])));
}

QString StepIndex::sentenceAt(const std::optional<Moment>& moment, const Focus& focus) const {
    const Trace& trace = m_run->trace;
    if (!moment)
        return endSentence(trace);
    const EventRun step = stepAt(trace, moment, focus);
    if (step.isEmpty()) {
        const auto ended = std::ranges::find(m_launchEnds, *moment);
        if (m_launchEnds.end() - ended > 1)
            return launchEndSentence(static_cast<std::uint32_t>(ended - m_launchEnds.begin()));
        const std::size_t done = m_accesses.doneAt(moment);
        return done == 0 ? (m_run->summary ? QObject::tr("No logged access has been made yet.")
                                           : QObject::tr("No access has been made yet."))
                         : sentenceAt(momentAt(done), focus);
    }
    const Event& event = trace.events[step.first];
    const Steps& steps = event.isAccess() ? m_accesses : m_barriers;
    const std::size_t done = steps.doneAt(moment);
    const std::size_t tied = done == 0 ? 1 : steps.requestsOf(done - 1).size();
    QString sentence = stepSentence(*m_run, step);
    if (!event.isAccess() && done > 0 && !cutsEarlier(steps.moments[done - 1], *moment)) {
        const SourcePosition& place = trace.siteOf(event).position;
        const QString line = lineText(trace, place.file, place.line);
        sentence =
            QObject::tr("%1: all have reached the barrier%2")
                .arg(blockName(*m_run, blockOfEvent(trace, step.first)), line.isEmpty() ? "" : ", " + line);
    }
    return tied > 1 ? QObject::tr("Tie of %1, one of them: %2").arg(numberText(tied), sentence) : sentence;
}

} // namespace blockscope
