#include "gpu/analysis/wording/wait_proposals.h"

#include "gpu/analysis/order/operations.h"
#include "gpu/analysis/wording/fix_proposals.h"
#include "gpu/analysis/wording/phrases.h"

#include <algorithm>

namespace blockscope {
namespace {

/// Where the host issues the later side of a race, and where the earlier.
std::array<SourcePosition, 2> hostPlacesOf(const Trace& trace, const Finding& race) {
    std::vector<std::pair<std::uint64_t, SourcePosition>> places;
    for (const std::uint32_t index : race.exampleTransfers)
        places.emplace_back(2 * std::uint64_t{transferOf(trace, index).launchesBefore},
                            transferOf(trace, index).position);
    for (const EventIndex event : race.example)
        places.emplace_back(2 * std::uint64_t{trace.launchIndexOf(event)} + 1,
                            trace.launches[trace.launchIndexOf(event)].launchedAt);
    if (places.size() != 2)
        return {};
    if (places[0].first > places[1].first)
        std::swap(places[0], places[1]);
    return {places[1].second, places[0].second};
}

/// The nearest access of the same thread that sets a flag after `access`, or else that reads one before it.
const Event* findFlagAccess(const Trace& trace, EventIndex access, bool sets) {
    const Launch& launch = trace.launches[trace.launchIndexOf(access)];
    for (EventIndex index = sets ? access + 1 : access - 1; index - launch.firstEvent < launch.eventCount;
         sets ? ++index : --index) {
        const Event& event = trace.events[index];
        const Site& site = trace.siteOf(event);
        if (event.thread == trace.events[access].thread && event.touchesMemory() &&
            site.ordering != Ordering::Weak && trace.buffer(event.buffer).space == MemorySpace::Global &&
            (sets ? event.writes() : site.observes()))
            return &event;
    }
    return nullptr;
}

/// For a race of a launch that has waited for a flag: each fence that may be missing, and then all of them.
bool proposeHandshakeFences(SourceStatements& sources, Finding& race) {
    const Trace& trace = sources.trace();
    if (!trace.program || std::ranges::none_of(race.example, [&](EventIndex access) {
            return trace.program->wasResumed(trace.launchIndexOf(access));
        }))
        return false;
    const std::string fence = race.exampleTransfers.empty() ? "__threadfence();" : "__threadfence_system();";
    SourceEdit all;
    for (const EventIndex access : race.example)
        for (const bool sets : {true, false}) {
            const Event* const flag = findFlagAccess(trace, access, sets);
            if (flag == nullptr)
                continue;
            const Nesting own = sources.nestingOf(trace.events[access]);
            SourceEdit one;
            for (SourceEdit* edit : {&one, &all})
                sets ? addReleaseFence(*edit, own, sources.nestingOf(*flag), fence)
                     : void(addAcquireFence(*edit, trace, sources.nestingOf(*flag), own, fence));
            one.addTo(race.proposals);
        }
    all.addTo(race.proposals);
    return true;
}

/// The first call after `earlier`, in its function, that queues a host function.
SourcePosition nextHostFunctionCall(SourceStatements& sources, const SourcePosition& earlier) {
    const Nesting nesting = sources.nestingOf(earlier);
    for (const SourceToken& token : nesting.empty() ? Tokens() : nesting.back().function->tokens)
        if (token.line >= earlier.line && isAmong(token.text, "cudaLaunchHostFunc cudaStreamAddCallback"))
            return {earlier.file, token.line};
    return {};
}

void proposeWait(SourceStatements& sources, const SourcePosition& earlier, const SourcePosition& later,
                 Finding& race) {
    const Nesting nesting = sources.nestingOf(later);
    if (nesting.empty())
        return;
    const std::string wait = "cudaDeviceSynchronize();";
    const Nesting before = sources.nestingOf(earlier);
    const std::size_t depth = std::min(commonDepth(nesting, before), nesting.size() - 1);
    // The later side is the test of a loop that holds the earlier.
    if (commonDepth(nesting, before) == nesting.size() && before.size() > nesting.size())
        SourceEdit().insertAfter(before.back(), wait).addTo(race.proposals);
    // Once before a loop is enough, unless the earlier side is in it too.
    const auto place =
        std::find_if(nesting.begin() + static_cast<std::ptrdiff_t>(depth), nesting.end() - 1,
                     [](const StatementPlace& each) { return each.is(Statement::Kind::Loop); });
    SourceEdit().insertBefore(*place, wait).addTo(race.proposals);
}

} // namespace

void proposeWaits(const Trace& trace, std::span<Finding> races) {
    SourceStatements sources(trace);
    for (Finding& race : races) {
        if (proposeHandshakeFences(sources, race) || race.kind != FindingKind::Race)
            continue;
        const auto [later, earlier] = hostPlacesOf(trace, race);
        const bool isOfFunction = std::ranges::any_of(race.exampleTransfers, [&](std::uint32_t index) {
            return hostFunctionAround(trace, transferOf(trace, index).place) != nullptr;
        });
        proposeWait(sources, earlier, isOfFunction ? nextHostFunctionCall(sources, earlier) : later, race);
    }
}

void proposeWaitForLifetime(const Trace& trace, Finding& race) {
    SourceStatements sources(trace);
    if (race.kind == FindingKind::Race)
        proposeWait(sources, {race.sites.front().file, race.sites.front().line},
                    {race.sites.back().file, race.sites.back().line}, race);
}

} // namespace blockscope
