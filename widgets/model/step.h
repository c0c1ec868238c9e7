#pragma once

#include "gpu/analysis/explain/moment.h"
#include "widgets/model/analyzed_run.h"
#include "widgets/model/focus.h"

#include <QString>

// What has just happened at a moment. All of these are quick enough for the GUI thread.

namespace blockscope {

/// Consecutive events of the log, from `first` up to but not including `end`.
struct EventRun {
    EventIndex first = 0;
    EventIndex end = 0;

    [[nodiscard]] bool isEmpty() const { return first == end; }
    [[nodiscard]] std::uint32_t size() const { return end - first; }

    bool operator==(const EventRun&) const = default;
};

/// The lanes that one warp issued together with `event`, itself included.
[[nodiscard]] EventRun requestOf(const Trace& trace, EventIndex event);

/// True for a simulated run so small that a step is one thread's access, and not a warp's request.
[[nodiscard]] bool stepsByThread(const Trace& trace);

/// The events of the latest step, all of one kind and site: accesses, or arrivals at a barrier. That is a
/// warp's request, or one lane of it in a tiny run or with a thread in `focus`. On a GPU it is one of the
/// requests of a tie. Empty at the start, at the end and between launches.
[[nodiscard]] EventRun stepAt(const Trace& trace, const std::optional<Moment>& moment,
                              const Focus& focus = {});

/// "a[2085]", or only the name for a buffer of one cell.
[[nodiscard]] QString accessedCellName(const Trace& trace, const Event& access);
/// "block 2, warp 1", or "block 2, thread 37" for one event. The only block of a run is not named.
[[nodiscard]] QString stepActor(const AnalyzedRun& run, EventRun step);
/// "writes a[2080..2111]", "reads 0 from sum", "reaches the barrier".
[[nodiscard]] QString stepDeed(const Trace& trace, EventRun step);
/// "block 2, warp 1 writes a[2080..2111], line 20". Empty for an empty step.
[[nodiscard]] QString stepSentence(const AnalyzedRun& run, EventRun step);

/// "step 46", or "1,280 ns".
[[nodiscard]] QString timeText(const Trace& trace, std::uint64_t time);

} // namespace blockscope
