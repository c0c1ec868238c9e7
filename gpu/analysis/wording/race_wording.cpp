#include "gpu/analysis/wording/race_wording.h"

#include "gpu/analysis/wording/fix_proposals.h"
#include "gpu/analysis/wording/incoherent_races.h"
#include "gpu/analysis/wording/race_pair.h"

#include <cctype>
#include <map>

namespace blockscope {

void RacePair::describe(Finding& race, bool isBrief) const {
    race.title = std::string("Race between ") + (isSameBlock() ? "threads" : "blocks") + " on " +
                 m_trace.buffer(m_b.buffer).name;
    const std::optional<Explanation> brokenHandoff = explainBrokenHandoff();
    if (!brokenHandoff && (describeSplitUpdate(race, isBrief) || describeLostUpdate(race, isBrief)))
        return;
    const Explanation explanation = brokenHandoff ? *brokenHandoff : explain();
    race.advice = explanation.advice;
    race.proposals = explanation.proposals;
    if (isBrief) {
        race.message =
            "Nothing orders " + pairPhrase() + ": " + explanation.reason + "." + explanation.remark;
        return;
    }
    const bool isOneValue = m_a.kind == EventKind::Store && m_b.kind == EventKind::Store &&
                            m_a.written() == m_b.written() && race.severity == Severity::Warning;
    const std::string cell = cellPhrase(m_trace, m_a) != cellPhrase(m_trace, m_b) ? cellPhrase(m_trace, m_b)
                             : isOneValue                                         ? "the same value there"
                                                                                  : "it";
    race.message = capitalized(accessPhrase(m_trace, m_first)) + " and " + threadPhrase(m_trace, m_second) +
                   " " + verbOf(m_b) + " " + cell + " at " + lineOf(m_b) +
                   ", but nothing orders the two: " + explanation.reason + "." + explanation.remark;
}

std::string RacePair::pairPhrase() const {
    const std::string first = findingSiteOf(m_trace, m_first).role;
    const std::string second = findingSiteOf(m_trace, m_second).role;
    if (lineOf(m_a) != lineOf(m_b))
        return "the " + first + " at " + lineOf(m_a) + " and the " + second + " at " + lineOf(m_b);
    return (first == second ? "the two " + first + "s" : "the " + first + " and the " + second) + " at " +
           lineOf(m_a);
}

const Event* RacePair::own(const Event& access, const std::vector<const Event*>& events, EventKind kind) {
    return firstOf(events,
                   [&](const Event& event) { return event.thread == access.thread && event.kind == kind; });
}

bool RacePair::readsBack(const Event& read, const Surroundings& around, const Event& write) const {
    return !read.writes() && firstOf(around.before, [&](const Event& event) {
                                 return (event.thread == read.thread || !isSameBlock()) && event.writes() &&
                                        event.buffer == read.buffer &&
                                        event.offsetBytes == read.offsetBytes &&
                                        siteOf(event).position.line == siteOf(write).position.line;
                             }) != nullptr;
}

Iterations RacePair::iterations() const {
    return iterationsOf(m_trace, {m_a, m_aroundA, m_nestingA, findingSiteOf(m_trace, m_first).role},
                        {m_b, m_aroundB, m_nestingB, findingSiteOf(m_trace, m_second).role}, isSameWarp());
}

RacePair::Explanation RacePair::explainMissingBarrier(const std::string& lead,
                                                      const std::string& otherwise) const {
    Explanation explanation{lead + placeReason(), separateThem() + "."};
    if (isSameBlock()) {
        const Iterations iterations = this->iterations();
        if (!iterations.passedBarrier.empty())
            explanation.reason = lead + warpReason() + "; the barrier at " + iterations.passedBarrier +
                                 " orders the two lines only within one iteration";
        explanation.remark = iterations.sentence;
        explanation.proposals =
            proposeBarriers(m_trace, m_nestingA, m_nestingB, isSameWarp(), iterations.isOneIteration);
    }
    if (!explanation.proposals.empty())
        explanation.advice = explanation.proposals.front().advice;
    explanation.advice = capitalized(explanation.advice);
    if (!otherwise.empty())
        explanation.advice.front() = static_cast<char>(std::tolower(explanation.advice.front()));
    explanation.advice.insert(0, otherwise);
    return explanation;
}

RacePair::Explanation RacePair::explain() const {
    const Site& a = siteOf(m_a);
    const Site& b = siteOf(m_b);
    if (a.isAtomic() && b.isAtomic())
        return {"they are in different blocks, and the atomic at " +
                    lineOf(a.scope == Scope::Block ? m_a : m_b) + " covers its own block only",
                "Use an atomic of device scope: atomicAdd, not atomicAdd_block.",
                widerScopeFor({&m_a, &m_b})};
    if (const auto divergence = explainDivergence())
        return *divergence;
    if (const auto stale = explainStaleRead())
        return *stale;
    if (a.ordering != Ordering::Weak && b.ordering != Ordering::Weak)
        return explainMissingBarrier(
            "volatile makes an access neither atomic nor ordered, and ",
            "If one thread waits for the other, use atomic loads and stores with acquire and release "
            "order. Otherwise ");
    if (a.isAtomic() || b.isAtomic())
        return explainMissingBarrier("only one of them is atomic, and ", "Make both atomic, or ");
    if (areTurnsOfLoop())
        return explainMissingBarrier();
    if ((m_a.writes() && m_b.writes() && a.position.line == b.position.line) ||
        (readsBack(m_a, m_aroundA, m_b) && !isUpdate(m_b, m_aroundB)) ||
        (readsBack(m_b, m_aroundB, m_a) && !isUpdate(m_a, m_aroundA)))
        return {placeReason(), std::string("Give each ") + (isSameBlock() ? "thread" : "block") +
                                   " its own cells of " + m_trace.buffer(m_a.buffer).name +
                                   (m_a.reads() || m_b.reads() ? "." : ", or write them with atomics.")};
    // No barrier helps a stencil in place once it reaches into the next block.
    if (lineOf(m_a) == lineOf(m_b) && m_launch.config.grid.count() > 1 &&
        m_trace.buffer(m_a.buffer).space == MemorySpace::Global)
        return explainMissingBarrier(
            {}, std::string("Write the results to a second buffer") +
                    (isSameBlock() ? ". Or, if no other block reads these cells, " : ", or "));
    return explainMissingBarrier();
}

std::string RacePair::separateThem() const {
    if (!isSameBlock())
        return "put the two steps in separate launches";
    return isSameWarp() ? "put __syncthreads() between the two steps (within one warp __syncwarp() is enough)"
                        : "put __syncthreads() between the two steps";
}

std::optional<RacePair::Explanation> RacePair::explainDivergence() const {
    for (const auto side : {&Surroundings::before, &Surroundings::after}) {
        const Event* ofA = own(m_a, m_aroundA.*side, EventKind::Barrier);
        const Event* ofB = own(m_b, m_aroundB.*side, EventKind::Barrier);
        if (isSameBlock() && ofA != nullptr && ofB != nullptr && ofA->value2 == 0 && ofB->value2 == 0 &&
            lineOf(*ofA) != lineOf(*ofB))
            return Explanation{"their barriers are out of step, and the one at " + lineOf(*ofA) +
                                   " pairs up with the one at " + lineOf(*ofB),
                               "First make every thread of the block pass the same barriers."};
    }
    return std::nullopt;
}

const Event* RacePair::nearby(EventKind kind) const {
    const Event* afterA = own(m_a, m_aroundA.after, kind);
    const Event* beforeB = own(m_b, m_aroundB.before, kind);
    if (afterA != nullptr || beforeB != nullptr)
        return afterA != nullptr ? afterA : beforeB;
    const Event* afterB = own(m_b, m_aroundB.after, kind);
    return afterB != nullptr ? afterB : own(m_a, m_aroundA.before, kind);
}

std::string RacePair::obstacleInBlock() const {
    for (const EventKind kind : {EventKind::Barrier, EventKind::BarrierArrive})
        if (const Event* barrier = nearby(kind); barrier != nullptr && barrier->value2 != 0)
            return "the barrier at " + lineOf(*barrier) + " does not hold the second back for the first";
    if (const Event* fence = nearby(EventKind::Fence))
        return siteOf(*fence).async == AsyncRole::None
                   ? "the fence at " + lineOf(*fence) + " makes no thread wait"
                   : "a thread's wait covers only its own copies";
    const Event* sync = nearby(EventKind::WarpSync);
    if (sync == nullptr)
        return "";
    const auto holds = [&](const Event& access) {
        return (sync->value >> m_launch.indexInBlock(access.thread) % kWarpSize & 1) != 0;
    };
    if (isSameWarp() && holds(m_a) && holds(m_b))
        return "";
    const Nesting around = m_sources.nestingOf(*sync);
    const bool isOwn = around.empty() || mentions(around.back().statement->tokens, "__syncwarp");
    return (isOwn ? "the __syncwarp() at " : "the warp sync in the call at ") + lineOf(*sync) +
           (isSameWarp() ? " leaves one of them out" : " covers one warp only");
}

std::string RacePair::warpReason() const {
    return isSameWarp() ? "they are lanes of one warp, which need not run in step"
                        : "they are in different warps";
}

std::string RacePair::placeReason() const {
    if (isSameBlock()) {
        const std::string obstacle = obstacleInBlock();
        return warpReason() + (obstacle.empty() ? ", with no barrier between them" : "; " + obstacle);
    }
    std::string obstacles;
    if (const Event* barrier = nearby(EventKind::Barrier))
        obstacles = "; the barrier at " + lineOf(*barrier) + " covers one block only";
    if (const Event* fence = nearby(EventKind::Fence))
        obstacles += (obstacles.empty() ? "; the fence at " : ", and the fence at ") + lineOf(*fence) +
                     " makes no thread wait";
    return "they are in different blocks" + (obstacles.empty() ? ", which run in any order" : obstacles);
}

namespace {

void describeAll(const Trace& trace, std::span<Finding> races, bool isBrief) {
    SourceStatements sources(trace);
    std::map<std::uint32_t, std::vector<Finding*>> byLaunch;
    for (Finding& race : races)
        byLaunch[trace.launchIndexOf(race.example.at(0))].push_back(&race);
    for (const auto& [launch, ofLaunch] : byLaunch) {
        std::vector<EventIndex> accesses;
        for (const Finding* race : ofLaunch)
            accesses.insert(accesses.end(), race->example.begin(), race->example.end());
        const SurroundingsIndex index(trace, trace.launches[launch], accesses);
        for (Finding* race : ofLaunch) {
            if (race->isHiddenByLock)
                RacePair(trace, sources, index, race->example.at(1), race->example.at(0))
                    .describeInOtherOrder(*race);
            else if (!describeIncoherentRace(sources, *race))
                RacePair(trace, sources, index, race->example.at(0), race->example.at(1))
                    .describe(*race, isBrief);
            race->message += mergedLinesSentence(trace, *race);
        }
    }
}

} // namespace

void describeRaces(const Trace& trace, std::span<Finding> races) {
    describeAll(trace, races, false);
}

void describeRace(const Trace& trace, Finding& race) {
    describeAll(trace, {&race, 1}, false);
}

void describeRaceBriefly(const Trace& trace, Finding& race) {
    describeAll(trace, {&race, 1}, true);
}

} // namespace blockscope
