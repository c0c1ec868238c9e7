#include "gpu/sim/schedule/synchronization.h"

#include <utility>

namespace blockscope::sim {
namespace {

/// A lane always takes part in its own collective.
LaneMask membersOf(const Warp& warp, unsigned lane) {
    return static_cast<LaneMask>(warp.input(warp.waitedIn(lane).members)[lane]) | 1U << lane;
}

/// The lane that `lane` reads in a shuffle; empty if that lies outside its segment.
std::optional<unsigned> shuffleSource(const Warp& warp, const Op& op, unsigned lane) {
    const auto own = static_cast<int>(lane);
    const auto distance = static_cast<int>(warp.input(op.inputs[1])[lane] & 31);
    const auto control = static_cast<int>(warp.input(op.inputs[2])[lane] & 0xffff);
    const int segmentMask = control >> 8 & 31;
    const int bound = (own & segmentMask) | (control & 31 & ~segmentMask);
    const int source = op.exchange == Exchange::Up          ? own - distance
                       : op.exchange == Exchange::Down      ? own + distance
                       : op.exchange == Exchange::Butterfly ? own ^ distance
                                                            : (own & segmentMask) | (distance & ~segmentMask);
    const bool isInside = op.exchange == Exchange::Up ? source >= bound : source <= bound;
    return isInside ? std::optional(static_cast<unsigned>(source)) : std::nullopt;
}

LaneMask lanesHolding(const Lanes& values, LaneMask members, std::uint64_t value) {
    LaneMask equal = 0;
    forEachLane(members, [&](unsigned other) { equal |= values[other] == value ? 1U << other : 0; });
    return equal;
}

/// The two results of `lane`.
std::pair<std::uint64_t, bool> exchanged(const Warp& warp, unsigned lane, LaneMask members,
                                         const Lanes& values, LaneMask yes) {
    const Op& op = warp.waitedIn(lane);
    switch (op.exchange) {
    case Exchange::Up:
    case Exchange::Down:
    case Exchange::Butterfly:
    case Exchange::Index: {
        const auto source = shuffleSource(warp, op, lane);
        return {values[source.value_or(lane)], source.has_value()};
    }
    case Exchange::All:
        return {yes == members, false};
    case Exchange::Any:
        return {yes != 0, false};
    case Exchange::Uniform:
        return {yes == 0 || yes == members, false};
    case Exchange::MatchAny:
        return {lanesHolding(values, members, values[lane]), false};
    case Exchange::MatchAll: {
        const bool allMatch = lanesHolding(values, members, values[lane]) == members;
        return {allMatch ? members : 0, allMatch};
    }
    case Exchange::Reduce: {
        std::uint64_t result = values[lane];
        forEachLane(members & ~(1U << lane),
                    [&](unsigned other) { result = op.update(result, values[other], 0, {}); });
        return {result, false};
    }
    default:
        return {yes, false};
    }
}

/// The members may wait in different instructions, so each brings its own operands.
void complete(Warp& warp, LaneMask members) {
    Lanes values{};
    LaneMask yes = 0;
    forEachLane(members, [&](unsigned lane) {
        const Op& op = warp.waitedIn(lane);
        values[lane] = warp.input(op.inputs[0])[lane] & ~std::uint64_t{0} >> (64 - 8 * op.elementBytes);
        yes |= voteOf(warp, op, lane) ? 1U << lane : 0;
    });
    forEachLane(members, [&](unsigned lane) {
        const auto [value, predicate] = exchanged(warp, lane, members, values, yes);
        warp.rows[warp.waitedIn(lane).results[0]][lane] = value;
        warp.rows[warp.waitedIn(lane).results[1]][lane] = toBits(predicate);
    });
    warp.atCollective &= ~members;
    warp.yielding &= ~members;
    // A lane that repeats may be set free by what it learns from one that does not.
    if ((members & ~warp.repeating) != 0)
        warp.repeating &= ~members;
    warp.dissolveGroup();
}

} // namespace

void arriveAtCollective(Execution& execution, Warp& warp, const Op& op, LaneMask lanes) {
    warp.atCollective |= lanes;
    if (execution.summarizer && op.site != nullptr)
        execution.summarizer->beginWarpSync(warp, lanes);
    std::uint8_t flags = kStartsRequest;
    forEachLane(op.site != nullptr ? lanes : 0, [&](unsigned lane) {
        ++warp.epoch[lane];
        execution.log(warp, lane,
                      {.value = static_cast<LaneMask>(warp.input(op.members)[lane]),
                       .site = *op.facts->site,
                       .kind = EventKind::WarpSync,
                       .flags = std::exchange(flags, 0)});
    });
    recheckCollectives(execution, warp);
}

void recheckCollectives(const Execution& execution, Warp& warp) {
    // Lock-step lanes cannot wait for each other: those that are there go on.
    const LaneMask awaited = execution.model.independentLanes ? warp.live : warp.atCollective;
    for (LaneMask unchecked = warp.atCollective; unchecked != 0;) {
        const LaneMask members = membersOf(warp, std::countr_zero(unchecked)) & awaited;
        LaneMask agreeing = 0;
        forEachLane(members & warp.atCollective, [&](unsigned lane) {
            agreeing |= (membersOf(warp, lane) & awaited) == members ? 1U << lane : 0;
        });
        unchecked &= ~agreeing;
        if (agreeing == members)
            complete(warp, members);
    }
}

} // namespace blockscope::sim
