#include "widgets/timeline/case_threads.h"
#include "widgets/model/focus.h"

namespace blockscope {
namespace {

using CellOfCopy = std::pair<BufferCopy, std::size_t>;

std::optional<CellOfCopy> firstCellOf(const AnalyzedRun& run, EventIndex index) {
    const Event& event = run.trace.events[index];
    const std::optional<BufferCopy> copy = event.touchesMemory() ? run.copyOf(index) : std::nullopt;
    if (!copy)
        return std::nullopt;
    return CellOfCopy(*copy, firstCellOf(run.trace, event));
}

bool coversCell(const AnalyzedRun& run, EventIndex index, const CellOfCopy& cell) {
    const Event& event = run.trace.events[index];
    if (event.buffer != cell.first.buffer || !event.touchesMemory())
        return false;
    const std::size_t size = sizeOf(run.trace.buffer(event.buffer).type);
    const auto first = static_cast<std::size_t>(event.offsetBytes);
    return first < (cell.second + 1) * size &&
           first + run.trace.siteOf(event).sizeBytes > cell.second * size && run.copyOf(index) == cell.first;
}

/// All accesses of the thread that made `one`, by time.
std::vector<EventIndex> accessesOfThread(const TimelineIndex& index, EventIndex one,
                                         const std::stop_token& stop) {
    const Trace& trace = index.run->trace;
    const Launch& launch = trace.launches[trace.launchIndexOf(one)];
    const ThreadId thread = trace.events[one].thread;
    std::vector<EventIndex> accesses;
    throwIfStopped(stop);
    for (const StepIndex::Request& issued :
         index.steps.requestsBetween(index.active.begin, index.active.end)) {
        const EventRun lanes = issued.lanes;
        if (lanes.first - launch.firstEvent >= launch.eventCount ||
            indexOf(thread) - indexOf(trace.events[lanes.first].thread) >= kWarpSize)
            continue;
        for (EventIndex event = lanes.first; event < lanes.end; ++event)
            if (trace.events[event].thread == thread && trace.events[event].touchesMemory())
                accesses.push_back(event);
    }
    return accesses;
}

/// The write that ended the first spin, and the read that saw it. Empty if the log does not prove whose
/// write that was.
std::vector<EventIndex> firstHandOver(const TimelineIndex& index, const std::stop_token& stop) {
    constexpr std::size_t kMostSearchedEvents = 1'000'000;
    const AnalyzedRun& run = *index.run;
    const Trace& trace = run.trace;
    const auto isOver = [](const Stretch& each) {
        return each.doing == Doing::Spinning && !each.isEndless && each.time.end > each.time.begin;
    };
    const auto spin = std::ranges::min_element(index.stretches, {}, [&](const Stretch& each) {
        return std::tuple(!isOver(each), each.time.begin, ~each.time.end);
    });
    if (spin == index.stretches.end() || !isOver(*spin) || run.summary ||
        trace.events.size() > kMostSearchedEvents)
        return {};
    const Event& poll = trace.events[spin->event];
    const std::vector<EventIndex> own = accessesOfThread(index, spin->event, stop);
    const auto read = std::ranges::find_if(own, [&](EventIndex each) {
        return trace.events[each].site == poll.site && trace.events[each].time >= spin->time.end;
    });
    const std::optional<CellOfCopy> cell = read == own.end() ? std::nullopt : firstCellOf(run, *read);
    if (!cell)
        return {};
    // Only the simulator's log is in the order of execution.
    const bool isInOrder = trace.run.backend == Backend::Simulator;
    const Launch& launch = trace.launches[trace.launchIndexOf(*read)];
    EventIndex write = kNoEvent;
    for (EventIndex each = launch.firstEvent;
         each < (isInOrder ? *read : launch.firstEvent + launch.eventCount); ++each) {
        const Event& event = trace.events[each];
        if (!event.writes() || event.written()[0] != trace.events[*read].value ||
            !coversCell(run, each, *cell))
            continue;
        if (!isInOrder && write != kNoEvent && trace.events[write].thread != event.thread)
            return {};
        write = write == kNoEvent || event.time <= trace.events[*read].time ? each : write;
    }
    return write == kNoEvent || trace.events[write].thread == poll.thread ? std::vector<EventIndex>()
                                                                          : std::vector{write, *read};
}

/// The first chain's poll, and the write that it has to do with.
std::vector<EventIndex> accessesOfHang(const TimelineIndex& index) {
    std::vector<EventIndex> events;
    for (const Waiter& waiter : index.hang.chains.front())
        if (waiter.event != kNoEvent && index.run->trace.events[waiter.event].isAccess() &&
            waiter.doing != Doing::Stalled && events.size() < 2)
            events.push_back(waiter.event);
    return events;
}

/// A cell of another buffer that both threads use and one writes: the flag of the data at `main`, or the data
/// of that flag.
std::optional<CellOfCopy> companionOf(const AnalyzedRun& run, EventIndex main,
                                      const std::array<std::vector<EventIndex>, 2>& accesses) {
    constexpr std::size_t kMostSearched = 1024;
    const Trace& trace = run.trace;
    const auto synchronizes = [&](EventIndex each) {
        return trace.siteOf(trace.events[each]).ordering != Ordering::Weak;
    };
    const auto firstOf = [&](const std::vector<EventIndex>& all) {
        return std::span(all).first(std::min(all.size(), kMostSearched));
    };
    std::map<CellOfCopy, bool> isWritten;
    for (const EventIndex each : firstOf(accesses[0]))
        if (const auto cell = firstCellOf(run, each); cell && cell->first.buffer != trace.events[main].buffer)
            isWritten[*cell] |= trace.events[each].writes();
    for (const EventIndex each : firstOf(accesses[1]))
        if (const auto cell = firstCellOf(run, each); cell && isWritten.contains(*cell) &&
                                                      (isWritten[*cell] || trace.events[each].writes()) &&
                                                      (synchronizes(main) || synchronizes(each)))
            return cell;
    return std::nullopt;
}

void addTrack(CaseThreads& threads, const TimelineIndex& index, const std::vector<EventIndex>& accesses,
              const CellOfCopy& cell, bool isMain) {
    const AnalyzedRun& run = *index.run;
    CaseThreads::Track track{.copy = cell.first, .cell = cell.second, .isMain = isMain};
    std::ranges::copy_if(accesses, std::back_inserter(track.accesses),
                         [&](EventIndex each) { return coversCell(run, each, cell); });
    if (track.accesses.empty())
        return;
    const EventIndex one = track.accesses.front();
    const LaunchBlock block = blockOfEvent(run.trace, one);
    const std::optional<std::uint32_t> span = spanIndexOf(run.analysis, block);
    const std::uint32_t thread = run.trace.launches[block.launch].indexInBlock(run.trace.events[one].thread);
    for (const Stretch& stretch : index.stretches) {
        if (stretch.block != span || !stretch.holds(thread))
            continue;
        // A loop that reads nothing is shown on the cell that it should have read.
        const EventIndex event = stretch.event + thread - stretch.thread;
        if (stretch.doing != Doing::Spinning ||
            (run.trace.events[event].reads() ? coversCell(run, event, cell) : isMain))
            track.stretches.push_back(stretch);
    }
    std::ranges::stable_sort(track.stretches, {}, &Stretch::doing);
    threads.tracks.push_back(std::move(track));
}

/// The accesses of `track` just before and just after `event`; `kNoEvent` where there is none.
std::array<EventIndex, 2> neighborsIn(const CaseThreads::Track& track, EventIndex event) {
    std::array found{kNoEvent, kNoEvent};
    for (const EventIndex each : track.accesses) {
        if (each < event)
            found[0] = each;
        else if (each > event && found[1] == kNoEvent)
            found[1] = each;
    }
    return found;
}

/// What else the thread of `event` did to its cell that the case cannot be understood without.
void addContext(CaseThreads& threads, const Trace& trace, const CaseThreads::Track& track, EventIndex event) {
    const Event& own = trace.events[event];
    const auto [before, after] = neighborsIn(track, event);
    const auto isSameUpdate = [&](EventIndex other) {
        return other != kNoEvent && trace.events[other].kind != own.kind &&
               trace.siteOf(trace.events[other]).position.line == trace.siteOf(own).position.line;
    };
    if (const EventIndex other = own.writes() ? before : after; isSameUpdate(other))
        threads.sequence.push_back(other);
    else if (own.reads() && before != kNoEvent && trace.events[before].writes())
        threads.sequence.push_back(before);
}

/// Adds the flag's write after the first event and its read before the second or, where the events are the
/// flag's own, the data's access before the first and after the second.
void addPassing(CaseThreads& threads, const Trace& trace) {
    const bool areOnFlag = trace.siteOf(trace.events[threads.events[0]]).ordering != Ordering::Weak;
    std::array passing{kNoEvent, kNoEvent};
    for (const CaseThreads::Track& track : threads.tracks)
        for (const std::size_t side : {0, 1})
            if (const EventIndex event = threads.events[side];
                !track.isMain && trace.events[track.accesses.front()].thread == trace.events[event].thread)
                passing[side] = neighborsIn(track, event)[areOnFlag ? side : 1 - side];
    if (passing[0] == kNoEvent || passing[1] == kNoEvent)
        return;
    std::ranges::copy(passing, std::back_inserter(threads.sequence));
    threads.hasPassedFlag = !areOnFlag && trace.events[passing[0]].writes() &&
                            trace.events[passing[1]].reads() && passing[0] < passing[1];
}

void findSequence(CaseThreads& threads, const Trace& trace) {
    threads.sequence = threads.events;
    for (const CaseThreads::Track& track : threads.tracks)
        for (const EventIndex event : threads.events)
            if (threads.kind == CaseThreads::Kind::Finding && std::ranges::count(track.accesses, event) > 0)
                addContext(threads, trace, track, event);
    addPassing(threads, trace);
    std::ranges::sort(threads.sequence);
}

void addTracks(CaseThreads& threads, const TimelineIndex& index, const std::stop_token& stop) {
    const AnalyzedRun& run = *index.run;
    std::array pair{threads.events[0], threads.events[1]};
    std::ranges::sort(pair, {}, [&](EventIndex each) {
        return std::pair(run.trace.launchIndexOf(each), run.trace.events[each].thread);
    });
    std::optional<CellOfCopy> cell = firstCellOf(run, pair[0]);
    if (cell && !coversCell(run, pair[1], *cell))
        cell = firstCellOf(run, pair[1]);
    if (!cell || !coversCell(run, pair[0], *cell) || !coversCell(run, pair[1], *cell) ||
        Focus::onThreadOf(run.trace, pair[0]) == Focus::onThreadOf(run.trace, pair[1]))
        return;
    const std::array accesses{accessesOfThread(index, pair[0], stop), accessesOfThread(index, pair[1], stop)};
    const auto companion =
        threads.kind == CaseThreads::Kind::Hang ? std::nullopt : companionOf(run, pair[0], accesses);
    // The main tracks lie side by side, so that the arrow between them crosses no other.
    if (companion)
        addTrack(threads, index, accesses[0], *companion, false);
    addTrack(threads, index, accesses[0], *cell, true);
    addTrack(threads, index, accesses[1], *cell, true);
    if (companion)
        addTrack(threads, index, accesses[1], *companion, false);
}

} // namespace

CaseThreads CaseThreads::of(const TimelineIndex& index, const Finding* shownCase,
                            const std::stop_token& stop) {
    CaseThreads threads;
    if (!index.hang.chains.empty() && (!shownCase || shownCase->kind == FindingKind::Hang))
        threads = {Kind::Hang, accessesOfHang(index)};
    else if (shownCase)
        threads.events = shownCase->example;
    else if (index.run->analysis.findings.empty() && !index.peer)
        threads = {Kind::HandOver, firstHandOver(index, stop)};
    if (threads.events.size() == 2)
        addTracks(threads, index, stop);
    if (!threads.tracks.empty() && threads.kind != Kind::Hang)
        findSequence(threads, index.run->trace);
    return threads;
}

} // namespace blockscope
