#include "gpu/analysis/order/sync_order.h"
#include "gpu/trace/trace_validation.h"
#include "tests/analysis/merged_races.h"
#include "tests/analysis/reference.h"

#include <gmock/gmock.h>

namespace blockscope::proof {

void PrintTo(const Group& group, std::ostream* out) {
    *out << group.count << " x " << nameOf(group.severity);
}

namespace {

struct Family {
    const char* name;
    TraceShape shape;
    std::uint64_t traces;
};

void PrintTo(const Family& family, std::ostream* out) {
    *out << family.traces << " traces";
}

std::string listing(const Trace& trace, EventIndex first, EventIndex last) {
    std::ostringstream text;
    for (EventIndex index = first; index <= last; ++index) {
        const Event& event = trace.events[index];
        const Site& site = trace.siteOf(event);
        text << '\n' << index << ": thread " << indexOf(event.thread) << ' ' << nameOf(event.kind) << ' ';
        if (event.isAccess())
            text << trace.buffer(event.buffer).name << '+' << event.offsetBytes << " x" << +site.sizeBytes
                 << ' ';
        if (event.isAccess() || event.kind == EventKind::Fence)
            text << nameOf(site.ordering) << ' ' << nameOf(site.scope);
        else
            text << event.value << ' ' << event.value2;
    }
    return text.str();
}

void checkEveryPair(const Trace& trace, const Reference& reference) {
    for (const Launch& launch : trace.launches) {
        SyncOrder order(trace, launch);
        for (EventIndex b = launch.firstEvent; b < launch.firstEvent + launch.eventCount; ++b) {
            order.enter(b);
            for (EventIndex a = 0; a < b && trace.events[b].isAccess(); ++a)
                if (trace.events[a].isAccess() && order.orders(a) != reference.happensBefore(a, b))
                    FAIL() << "the reference " << (order.orders(a) ? "does not order" : "orders")
                           << " the first and the last of" << listing(trace, a, b);
            order.leave();
        }
    }
}

void checkFindings(const Analysis& analysis, const Reference& reference) {
    std::map<GroupKey, Group> groups;
    for (const Finding& finding : analysis.findings) {
        const auto [low, high] = std::minmax(finding.sites.front().line, finding.sites.back().line);
        if (!finding.isMerged())
            groups[{finding.kind, finding.buffer.value_or(kNoBuffer), low, high}] = {finding.severity,
                                                                                     finding.count};
        if (finding.kind == FindingKind::Race) {
            EXPECT_EQ(reference.raceOf(finding.example.at(0), finding.example.at(1)), finding.severity);
        }
    }
    EXPECT_EQ(groups.size() + std::ranges::count_if(analysis.findings, &Finding::isMerged),
              analysis.findings.size());
    std::map<GroupKey, Group> truth = reference.groups();
    eraseMergedPairs(analysis, groups, truth);
    EXPECT_THAT(groups, testing::ContainerEq(truth));

    std::map<CellKey, Severity> racyCells;
    for (const auto& [copy, map] : analysis.cells)
        for (std::size_t cell = 0; cell < map.cells.size(); ++cell)
            if (const auto race = map.cells[cell].race)
                racyCells[{copy, cell}] = *race;
    EXPECT_THAT(racyCells, testing::ContainerEq(reference.racyCells()));
}

/// Whatever the analysis names must be the truth.
void checkNamedWriter(const RandomTrace& run, const CellKey& key, const CellMap& map) {
    const auto& [copy, cell] = key;
    const CellFacts& facts = map.cells[cell];
    const bool wasWritten = run.lastWriters.contains(copy) && run.lastWriters.at(copy).contains(cell);
    ASSERT_EQ(facts.candidates > 0, wasWritten);
    if (!wasWritten)
        return;
    const TrueWriter truth = run.lastWriters.at(copy).at(cell);
    const Launch& launch = run.trace.launches[truth.launch];
    const ThreadId named = run.trace.events[facts.writer].thread;
    EXPECT_TRUE(facts.candidates > 1 || named == truth.thread);
    EXPECT_TRUE(facts.candidateBlocks > 1 || (run.trace.launchIndexOf(facts.writer) == truth.launch &&
                                              launch.blockOf(named) == launch.blockOf(truth.thread)));
    const CellType type = run.trace.buffer(copy.buffer).type;
    EXPECT_TRUE(!facts.valueKnown ||
                cellText(type, map.values, cell) == cellText(type, run.memory.at(copy), cell));
    EXPECT_TRUE(run.trace.run.backend == Backend::Gpu || facts.candidates == 1);
}

void checkCandidates(const RandomTrace& run, const Reference& reference, const CellKey& key,
                     const CellFacts& facts, bool isCrowded) {
    std::set<std::pair<std::uint32_t, ThreadId>> threads;
    for (const EventIndex write : reference.possibleLastWrites(key))
        threads.emplace(run.trace.launchIndexOf(write), run.trace.events[write].thread);
    const TrueWriter truth = run.lastWriters.at(key.first).at(key.second);
    EXPECT_TRUE(threads.contains({truth.launch, truth.thread}));
    // Among very many racing writers the analysis may keep some that it could rule out.
    EXPECT_TRUE(isCrowded ? facts.candidates >= threads.size() : facts.candidates == threads.size())
        << facts.candidates << " candidates for " << threads.size();
}

class RandomTraces : public testing::TestWithParam<Family> {};

TEST_P(RandomTraces, AnalysisAgreesWithTheReference) {
    const TraceShape shape = GetParam().shape;
    for (std::uint64_t seed = 0; seed < GetParam().traces && !HasFailure(); ++seed) {
        SCOPED_TRACE("seed " + std::to_string(seed));
        const RandomTrace run = randomTrace(seed * 2 + indexOf(shape.backend), shape);
        validateTrace(run.trace, "a random trace");
        const Reference reference(run);
        checkEveryPair(run.trace, reference);
        const Analysis analysis = analyze(run.trace);
        checkFindings(analysis, reference);
        for (const auto& [copy, map] : analysis.cells) {
            for (std::size_t cell = 0; cell < map.cells.size() && !HasFailure(); ++cell) {
                checkNamedWriter(run, {copy, cell}, map);
                if (shape.backend == Backend::Gpu && map.cells[cell].candidates > 0)
                    checkCandidates(run, reference, {copy, cell}, map.cells[cell], shape.isCrowded);
            }
        }
    }
}

INSTANTIATE_TEST_SUITE_P(Seeded, RandomTraces,
                         testing::Values(Family{"FewThreadsInTrueOrder", {Backend::Simulator}, 2500},
                                         Family{"FewThreadsLoggedLate", {Backend::Gpu}, 2500},
                                         Family{"CrowdInTrueOrder", {Backend::Simulator, true}, 30},
                                         Family{"CrowdLoggedLate", {Backend::Gpu, true}, 30}),
                         [](const auto& row) { return row.param.name; });

} // namespace
} // namespace blockscope::proof
