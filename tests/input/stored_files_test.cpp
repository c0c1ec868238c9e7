#include "gpu/device/replay.h"
#include "gpu/run/runner.h"
#include "gpu/trace/trace_file.h"
#include "tests/harness/run_facts.h"
#include "tests/harness/test_folder.h"

namespace blockscope {
namespace {

using testing::ElementsAre;

/// Nothing that was read is lost when it is saved in today's format.
Trace storedTrace(const char* name) {
    Trace trace = loadTrace(testFolder("fixtures") / name);
    EXPECT_EQ(traceFromBytes(traceToBytes(trace)), trace);
    return trace;
}

TEST(StoredFiles, TheNewestFormatsHaveAFixture) {
    const std::filesystem::path folder = testFolder("fixtures");
    EXPECT_TRUE(exists(folder / ("trace-v" + std::to_string(kTraceVersion) + "-program.bstrace")));
    EXPECT_TRUE(exists(folder / ("scenario-v" + std::to_string(kScenarioFormat))));
}

TEST(StoredFiles, AVersion3TraceKeepsItsSummariesFindingsAndDetail) {
    const Trace trace = storedTrace("trace-v3-program.bstrace");
    ASSERT_EQ(trace.launches.size(), 2);
    EXPECT_EQ(trace.launches[1].summary.value().blocks.size(), 4);
    EXPECT_EQ(trace.buffer(trace.findBuffer("cells").value()).summary.writers.size(), 128);
    EXPECT_EQ(trace.details.at(0).events.size(), 32 * 4);
    EXPECT_THAT(kindsFoundBy(analyze(trace)), ElementsAre("race"));
    EXPECT_EQ(whyNotReplayable(trace, 1), "");
}

TEST(StoredFiles, AVersion2TraceKeepsTheOffsetsOfWildAccesses) {
    const Trace trace = storedTrace("trace-v2-wild.bstrace");
    std::vector<std::int64_t> offsets;
    for (const Event& event : trace.events)
        if (event.wasSkipped())
            offsets.push_back(event.offsetBytes);
    EXPECT_THAT(offsets, ElementsAre(-4, 4 * std::int64_t{0xffffffff}));
    EXPECT_THAT(analyze(trace).findings.back().message, testing::HasSubstr("a[4294967295]"));
}

TEST(StoredFiles, AVersion2TraceOfSomeBlocksIsStillIncomplete) {
    const Trace trace = storedTrace("trace-v2-some-blocks.bstrace");
    EXPECT_EQ(trace.run.loggedBlocks, (BlockRange{1, 1}));
    EXPECT_EQ(analyze(trace).verdict, Verdict::Incomplete);
}

TEST(StoredFiles, AVersion2TraceOfAProgramOpens) {
    const Trace trace = storedTrace("trace-v2-program.bstrace");
    EXPECT_EQ(trace.events.size(), 25);
    EXPECT_EQ(trace.output, "14\n");
    EXPECT_THAT(finalValues(trace, "n"), ElementsAre(14, 5));
    ASSERT_EQ(trace.launches.size(), 2);
    EXPECT_NE(trace.launches[0].place.value().stream, trace.launches[1].place.value().stream);
    EXPECT_EQ(trace.launches[1].launchedAt.line, 11);
    EXPECT_EQ(trace.program.value().transfers.size(), 2);
    EXPECT_EQ(trace.program.value().snapshots.size(), 2);
    EXPECT_EQ(analyze(trace).verdict, Verdict::Clean);
}

TEST(StoredFiles, AVersion2TraceThatIsPausedOpens) {
    const Trace trace = storedTrace("trace-v2-by-hand.bstrace");
    EXPECT_EQ(trace.events.size(), 164);
    EXPECT_TRUE(trace.isPaused());
    EXPECT_EQ(trace.manual.value().moves, "b0w0+,b0w1l0-3");
    ASSERT_EQ(trace.manual.value().groups.size(), 3);
    EXPECT_EQ(trace.manual.value().groups[0].state, GroupState::AtBarrier);
    EXPECT_EQ(analyze(trace).verdict, Verdict::Incomplete);
}

TEST(StoredFiles, AVersion1ScenarioOpensAndRuns) {
    const std::string folder = testFolder("fixtures") / "scenario-v1";
    const auto scenario = loadScenario(folder);
    EXPECT_EQ(scenario->title, "A block reverses its cells in a café");
    const Variant& bug = scenario->variant("no-barrier");
    EXPECT_EQ(bug.explanation, "Nothing orders a write to tile with its read.");
    EXPECT_EQ(bug.gpuJitterNs, 200);
    EXPECT_EQ(bug.firstMode, HeatmapMode::WrittenBy);
    EXPECT_THAT(bug.findingsDeclaredAt(Build::AsWritten, {{"threads", 4}}), ElementsAre(FindingKind::Race));

    Runner runner;
    EXPECT_THAT(kindsFoundBy(analyze(runner.run({.target = folder, .backend = Backend::Simulator}))),
                ElementsAre("race"));
    const Trace fixed = runner.run({.target = folder,
                                    .variant = "barrier",
                                    .parameters = {{"rounds", 3}},
                                    .backend = Backend::Simulator});
    EXPECT_THAT(finalValues(fixed, "out"), ElementsAre(40, 30, 20, 10));
    ASSERT_EQ(fixed.launches.size(), 3);
    EXPECT_EQ(fixed.launches[0].config, (LaunchConfig{{1}, {4}, 16, true, true}));
    EXPECT_THAT(fixed.buffer(fixed.findBuffer("tile").value()).shape, ElementsAre(8, 8));
    EXPECT_EQ(analyze(fixed).result, Result::Right);
    EXPECT_EQ(analyze(fixed).verdict, Verdict::Clean);
}

} // namespace
} // namespace blockscope
