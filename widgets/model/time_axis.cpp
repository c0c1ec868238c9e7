#include "widgets/model/time_axis.h"

#include <algorithm>

namespace blockscope {

TimeSpan activeSpanOf(const AnalyzedRun& run) {
    constexpr std::uint64_t kNever = std::numeric_limits<std::uint64_t>::max();
    TimeSpan span{run.cutFrom ? kNever : 0, 0};
    const auto include = [&span](std::uint64_t begin, std::uint64_t end) {
        span = {std::min(span.begin, begin), std::max(span.end, end)};
    };
    for (const Event& event : run.trace.events)
        include(event.time, event.kind == EventKind::Stopped ? 0 : event.time);
    for (const Launch& launch : run.trace.launches)
        if (launch.summary)
            include(launch.summary->beginTime, launch.summary->endTime);
    return span.begin == kNever ? TimeSpan() : TimeSpan{span.begin, std::max(span.begin, span.end)};
}

std::uint64_t axisLengthOf(const Trace& trace, TimeSpan active) {
    const std::uint64_t length = std::max<std::uint64_t>(1, active.end - active.begin);
    const LaunchEnd end = trace.launches.empty() ? LaunchEnd::Finished : trace.launches.back().end;
    return end == LaunchEnd::Hung || end == LaunchEnd::TimedOut ? length + length / 2 + 1 : length;
}

} // namespace blockscope
