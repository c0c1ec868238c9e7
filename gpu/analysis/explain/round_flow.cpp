#include "gpu/analysis/explain/round_flow.h"

#include "gpu/analysis/explain/detail.h"
#include "gpu/analysis/explain/round_layout.h"

#include <algorithm>

namespace blockscope {
namespace {

/// The fetched events of a summarized launch, taken as a run that logged nothing else.
RoundFlow findInDetail(const Trace& trace, const Analysis& analysis, const FlowScope& scope,
                       const std::stop_token& stop) {
    Launch launch = trace.launches[scope.launch];
    Trace alone{.run = trace.run, .ptx = trace.ptx, .buffers = trace.buffers, .sites = trace.sites};
    std::vector<EventIndex> places;
    for (EventIndex index = launch.firstEvent; index < launch.firstEvent + launch.eventCount; ++index) {
        if (const Event& event = trace.events[index];
            !isSparse(event) && launch.blockOf(event.thread) == scope.block) {
            alone.events.push_back(event);
            places.push_back(index);
        }
    }
    launch.summary.reset();
    launch.firstEvent = 0;
    launch.eventCount = static_cast<std::uint32_t>(places.size());
    alone.launches = {launch};
    alone.run.loggedBlocks.reset();
    RoundFlow flow = findRoundsInLog(alone, analysis, Provenance(alone, stop), {0, scope.block}, stop);
    flow.isCut |= coverageOf(trace, scope.launch, scope.block.value_or(BlockId{})) != Coverage::Whole;
    const auto moveBack = [&places](EventIndex& event) { event = event == kNoEvent ? event : places[event]; };
    for (RoundFlow::Value& value : flow.values)
        moveBack(value.write);
    for (RoundFlow::Arrow& arrow : flow.arrows) {
        moveBack(arrow.read);
        moveBack(arrow.racingWrite);
    }
    for (RoundFlow::Row& row : flow.rows)
        row.launch = scope.launch;
    for (RoundFlow::Array& array : flow.arrays)
        if (trace.buffer(array.copy.buffer).space == MemorySpace::Shared)
            array.copy.launch = scope.launch;
    return flow;
}

} // namespace

std::size_t RoundFlow::columns() const {
    std::size_t most = 0;
    for (const Row& row : rows)
        most = std::max(most, arrays[row.array].cells.size());
    return most;
}

std::span<const RoundFlow::Arrow> RoundFlow::arrowsInto(std::uint32_t value) const {
    return {std::ranges::lower_bound(arrows, value, {}, &Arrow::to),
            std::ranges::upper_bound(arrows, value, {}, &Arrow::to)};
}

std::vector<bool> RoundFlow::sourcesOf(std::uint32_t value) const {
    std::vector<bool> isSource(values.size());
    isSource[value] = true;
    for (std::vector open{value}; !open.empty();) {
        const std::span<const Arrow> into = arrowsInto(open.back());
        open.pop_back();
        for (const Arrow& arrow : into) {
            if (!isSource[arrow.from])
                open.push_back(arrow.from);
            isSource[arrow.from] = true;
        }
    }
    return isSource;
}

RoundFlow findRoundFlow(const Trace& trace, const Analysis& analysis, const Provenance& provenance,
                        const FlowScope& scope, const std::stop_token& stop) {
    if (scope.block && trace.launches.at(scope.launch).summary)
        return findInDetail(trace, analysis, scope, stop);
    return findRoundsInLog(trace, analysis, provenance, scope, stop);
}

} // namespace blockscope
