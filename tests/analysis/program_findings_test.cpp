#include "tests/analysis/kernel_run.h"
#include "tests/analysis/program_sketch.h"

namespace blockscope::proof {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using enum EventKind;

class SketchedProgram : public testing::Test, public ProgramSketch {
protected:
    std::vector<std::string> findings() {
        analysis = analyze(trace);
        return summaryOf(trace, analysis);
    }
    [[nodiscard]] std::string sentences() const {
        return analysis.findings.at(0).message + " " + analysis.findings.at(0).advice;
    }

    BufferId data = allocate("data", 64);
    BufferId flag = allocate("flag", 1);
    BufferId fresh = allocate("fresh", 64, false);
    Analysis analysis;
};

using HostFills = SketchedProgram;
using ProgramEnds = SketchedProgram;
using ProgramFaults = SketchedProgram;
using Streams = SketchedProgram;
using SomeBlocks = SketchedProgram;
using ProgramWriters = SketchedProgram;

TEST_F(HostFills, CopyOfTheCountLeavesTheRestUnwritten) {
    copyTo(fresh, 0, 64);
    launch("sum", 0, {{1, Load, fresh, 60}, {1, Load, fresh, 64}, {1, Load, fresh, 252}});
    ASSERT_THAT(findings(), ElementsAre("uninitialized-read error fresh 1"));
    EXPECT_EQ(analysis.findings[0].count, 2);
    EXPECT_THAT(sentences(),
                AllOf(HasSubstr("fresh[16]"), HasSubstr("line 100 wrote only 64 of its 256 bytes"),
                      HasSubstr("sizeof")));
}

TEST_F(HostFills, CopyAfterTheLaunchOrOneThatFailedIsNoHelp) {
    copyTo(fresh, 0, 1024).isOutOfBounds = true;
    launch("sum", 0, {{1, Load, fresh}});
    copyTo(fresh, 0, 256);
    EXPECT_THAT(findings(), ElementsAre("out-of-bounds error fresh 100", "uninitialized-read error fresh 1"));
    EXPECT_THAT(sentences(), HasSubstr("asks to write 1,024 bytes of fresh, but fresh has 256 bytes, so the "
                                       "call failed and moved nothing."));
}

TEST_F(HostFills, LaterCopyThatNothingOrdersMakesItARace) {
    launch("sum", 1, {{1, Load, fresh}});
    copyTo(fresh, 0, 256, 2);
    EXPECT_THAT(findings(), ElementsAre("race error fresh 1,101"));
}

TEST_F(ProgramEnds, EachSaysWhatWasNotChecked) {
    program().status = 3;
    EXPECT_THAT(analyze(trace).incompleteReasons, ElementsAre(HasSubstr("launched no kernel")));
    EXPECT_EQ(analyze(trace).result, Result::Wrong);
    program() = {.end = ProgramEnd::Crashed, .status = 11, .detail = "SIGSEGV: the host read data"};
    EXPECT_THAT(analyze(trace).incompleteReasons,
                ElementsAre(HasSubstr("crashed with signal 11 (SIGSEGV: the host read data)")));
    program() = {.end = ProgramEnd::TimedOut};
    EXPECT_THAT(analyze(trace).incompleteReasons, ElementsAre(HasSubstr("waiting for input")));
    program() = {.end = ProgramEnd::Stopped, .detail = "Graphs are not supported."};
    EXPECT_THAT(analyze(trace).incompleteReasons, ElementsAre("Graphs are not supported."));
    program().detail.clear();
    EXPECT_EQ(analyze(trace).verdict, Verdict::Incomplete);
}

TEST_F(ProgramEnds, FullLogSaysHowToShrinkTheRun) {
    launch("big", 0, {}).end = LaunchEnd::LogFull;
    program().end = ProgramEnd::Stopped;
    EXPECT_THAT(analyze(trace).incompleteReasons,
                ElementsAre(AllOf(HasSubstr("smaller input"), HasSubstr("--max-events"))));
}

TEST_F(ProgramFaults, RefusedLaunchPointsAtTheHostLine) {
    for (int round = 0; round < 2; ++round) {
        hostLine = 100;
        launch("big", 0, {}, 0).end = LaunchEnd::Refused;
    }
    ASSERT_EQ(findings().size(), 1);
    EXPECT_EQ(analysis.findings[0].sites.at(0).line, 100);
    EXPECT_THAT(analysis.findings[0].launches, ElementsAre(0, 1));
}

TEST_F(ProgramFaults, UseAfterFreeIsNamed) {
    launch("early", 0, {{.line = 1, .buffer = data, .offsetBytes = 256, .flags = kOutOfBounds}});
    trace.buffers[0].freedAfterLaunches = 1;
    launch("late", 0, {{.line = 2, .buffer = data, .flags = kOutOfBounds}});
    copyFrom(data, 0, 256).isOutOfBounds = true;
    ASSERT_EQ(findings().size(), 3);
    EXPECT_THAT(analysis.findings[0].message, HasSubstr("data has 64 cells"));
    EXPECT_THAT(analysis.findings[1].message, HasSubstr("freed before late was launched at line 101"));
    EXPECT_THAT(analysis.findings[2].message, HasSubstr("data had been freed"));
}

TEST_F(ProgramFaults, HostPointerIsToldFromANullOne) {
    launch("sum", 0, {{.line = 1, .flags = kOutOfBounds}});
    findings();
    EXPECT_THAT(sentences(), HasSubstr("probably null"));
    trace.events[1].value = 0x7ffc12345678;
    findings();
    EXPECT_THAT(sentences(), HasSubstr("host pointer"));
}

TEST_F(ProgramFaults, TrapsThatTheToolMakesAreExplained) {
    launch("recurse", 0, {{1, Trap}}).end = LaunchEnd::Trapped;
    trace.sites.back().instruction = "trap.stack_overflow";
    findings();
    EXPECT_THAT(sentences(), HasSubstr("cudaLimitStackSize"));
    trace.sites.back().instruction = "trap.bad_function_pointer";
    findings();
    EXPECT_THAT(sentences(), HasSubstr("no device function"));
    trace.sites.back().instruction = "trap.bad_free";
    findings();
    EXPECT_THAT(sentences(), HasSubstr("frees a pointer"));
}

TEST_F(ProgramFaults, VolatileFlagsOfOneLibraryCallAreItsOwnBusiness) {
    launch("scan", 0,
           {{1, Store, flag, 0, 1, Ordering::Volatile},
            {.line = 2, .buffer = flag, .ordering = Ordering::Volatile, .block = 1}},
           2);
    for (Site& site : trace.sites)
        site.isInHeader = true;
    EXPECT_THAT(findings(), ElementsAre("race warning flag 1,2"));
    trace.sites.back().position.line = 1;
    EXPECT_THAT(findings(), IsEmpty());
    for (Site& site : trace.sites)
        site.ordering = Ordering::Weak;
    EXPECT_THAT(findings(), ElementsAre("race error flag 1"));
}

TEST_F(ProgramFaults, BuffersThatALoopAllocatesShareAFinding) {
    for (int round = 0; round < 3; ++round) {
        const BufferId scratch =
            allocate(round == 0 ? "scratch" : "scratch#" + std::to_string(round + 1), 1, false);
        trace.buffers.back().allocatedAt = {"main.cu", 50};
        launch("sum", 0, {{1, Load, scratch}});
    }
    ASSERT_THAT(findings(), ElementsAre("uninitialized-read error scratch 1"));
    EXPECT_THAT(analysis.findings[0].launches, ElementsAre(0, 1, 2));
}

TEST_F(Streams, RaceNamesKernelsStreamsAndTheMissingOrder) {
    launch("fill", 1, {{1, Store, data, 8}});
    launch("sum", 2, {{2, Load, data, 8}});
    ASSERT_THAT(findings(), ElementsAre("race error data 1,2"));
    EXPECT_EQ(analysis.findings[0].title, "Race between fill and sum on data");
    EXPECT_EQ(
        sentences(),
        "Thread 0 of block 0 of fill (launched at line 100 on stream 1) writes data[2] at line 1 and thread "
        "0 of block 0 of sum (launched at line 101 on stream 2) reads it at line 2, but nothing orders the "
        "two: they are on different streams, and no event or synchronize lies between them. Put both on "
        "the same stream. Or call cudaEventRecord after the launch of fill at line 100, and "
        "cudaStreamWaitEvent on stream 2 before the launch of sum at line 101. Or synchronize between the "
        "two.");
}

TEST_F(Streams, LibraryKernelIsNamedWithoutItsTemplateArguments) {
    launch("fill<" + std::string(200, 'T') + ">", 1, {{1, Store, data}});
    launch("sum<256>", 2, {{2, Load, data}});
    findings();
    EXPECT_EQ(analysis.findings.at(0).title, "Race between fill<...> and sum<256> on data");
}

TEST_F(Streams, HostThatDoesNotWaitRaces) {
    launch("fill", 0, {{1, Store, data}});
    readOnHost(data, 0, 4);
    ASSERT_THAT(findings(), ElementsAre("race error data 1,101"));
    EXPECT_THAT(sentences(), HasSubstr("Call cudaDeviceSynchronize() after the launch of fill"));
}

TEST_F(Streams, HalvesOfOneCopyDoNotRaceWithEachOther) {
    launch("other", 2, {});
    const StreamPlace place = copyFrom(data, 0, 128, 1).place;
    copyTo(data, 64, 128, 1).place = place;
    launch("other", 2, {});
    EXPECT_THAT(findings(), IsEmpty());
}

TEST_F(Streams, FlagBetweenKernelsOrdersWhatCameBeforeIt) {
    launch("send", 1, {{1, Store, data}, {2, Store, flag, 0, 1, Ordering::Release}, {3, Store, data, 4}});
    launch("take", 2, {{4, Load, flag, 0, 1, Ordering::Acquire}, {5, Load, data}});
    copyFrom(data, 0, 4, 2);
    EXPECT_THAT(findings(), IsEmpty());
    EXPECT_THAT(analysis.incompleteReasons, IsEmpty());
    copyFrom(data, 4, 4, 2);
    EXPECT_THAT(findings(), ElementsAre("race error data 3,103"));
}

TEST_F(Streams, FlagWithoutFencesOrdersNothing) {
    launch("send", 1, {{1, Store, data}, {2, Store, flag, 0, 1, Ordering::Relaxed}});
    launch("take", 2, {{4, Load, flag, 0, 0, Ordering::Relaxed}, {5, Load, data}});
    EXPECT_THAT(findings(), ElementsAre("race error data 1,5"));
}

TEST_F(Streams, HostMayPollAFlagOfSystemScope) {
    launch("send", 1, {{1, Store, data}, {2, Store, flag, 0, 1, Ordering::Release, Scope::System}});
    readOnHost(flag, 0, 4);
    readOnHost(data, 0, 4);
    EXPECT_THAT(findings(), IsEmpty());
    EXPECT_EQ(analysis.verdict, Verdict::Incomplete);
}

TEST_F(Streams, HangOfWhichTheLogShowsNoThreadHasWordsAndALine) {
    launch("spin", 1, {}).end = LaunchEnd::Hung;
    trace.events.clear();
    trace.launches.back().eventCount = 0;
    trace.launches.back().summary.emplace();
    findings();
    EXPECT_THAT(sentences(), testing::StartsWith("No thread of spin can go on."));
    EXPECT_EQ(analysis.findings.at(0).count, 1);
    EXPECT_EQ(analysis.findings.at(0).sites.size(), 1);
}

TEST_F(SomeBlocks, RunIsCompleteOnlyIfTheRangeCoversAll) {
    trace.run.loggedBlocks = {0, 3};
    launch("small", 0, {}, 4);
    EXPECT_EQ(analyze(trace).verdict, Verdict::Clean);
    launch("large", 0, {}, 5);
    EXPECT_THAT(analyze(trace).incompleteReasons,
                ElementsAre(HasSubstr("Only blocks 0 to 3 were logged, and large has 5 blocks.")));
}

TEST_F(SomeBlocks, UnloggedBlocksMayHaveWrittenAnything) {
    trace.run.loggedBlocks = {0, 0};
    launch("first", 0, {{1, Load, fresh}});
    launch("fill", 0, {{2, Store, data}, {3, Load, fresh}}, 2);
    launch("sum", 0, {{4, Load, fresh, 4}, {5, Store, data, 4}});
    EXPECT_THAT(findings(), ElementsAre("uninitialized-read error fresh 1"));
    EXPECT_EQ(analysis.cells.at({data}).cells[0].candidates, 0);
    EXPECT_EQ(analysis.cells.at({data}).cells[1].candidates, 1);
}

TEST_F(SomeBlocks, ReleaseSequenceMayPassThroughThem) {
    trace.run.loggedBlocks = {0, 1};
    const std::vector<Step> steps{{1, Store, data},
                                  {2, Store, data, 8, 1, Ordering::Release},
                                  {3, Store, data, 4},
                                  {.line = 4, .buffer = flag, .ordering = Ordering::Acquire, .block = 1},
                                  {.line = 5, .buffer = data, .block = 1},
                                  {.line = 6, .buffer = data, .offsetBytes = 4, .block = 1}};
    launch("relay", 0, steps, 3);
    EXPECT_THAT(findings(), ElementsAre("race error data 3,6"));
    launch("relay", 0, steps, 2);
    EXPECT_THAT(findings(), ElementsAre("race error data 1,5", "race error data 3,6"));
}

TEST_F(SomeBlocks, HangBlamesNoBlockThatWasMerelyUnlogged) {
    trace.run.loggedBlocks = {1, 1};
    launch("spin", 0,
           {{.line = 1, .buffer = data, .offsetBytes = -4, .flags = kOutOfBounds},
            {.line = 2, .kind = Stopped, .block = 2}},
           4)
        .end = LaunchEnd::Hung;
    findings();
    EXPECT_EQ(analysis.findings.at(0).message, "Thread 0 of block 2 repeats the loop at line 2.");
    EXPECT_THAT(sentences(), Not(HasSubstr("compiler")));
    ASSERT_EQ(analysis.blocks.size(), 1);
    EXPECT_EQ(analysis.blocks[0].block, BlockId{1});
}

TEST_F(ProgramWriters, CellThatTheHostOverwroteHasNone) {
    launch("fill", 0, {{1, Store, data}, {1, Store, data, 4}, {1, Store, data, 8}, {1, Store, data, 12}});
    copyTo(data, 4, 8);
    launch("repair", 0, {{2, Store, data, 8}, {2, Store, data, 16}});
    copyTo(data, 16, 4);
    trace.buffers[0].after.edit().assign(256, std::byte{1});
    trace.buffers[0].after.edit()[12] = std::byte{9};
    for (const Backend backend : {Backend::Simulator, Backend::Gpu}) {
        trace.run.backend = backend;
        findings();
        std::vector<std::uint32_t> lines;
        for (std::size_t index = 0; index < 5; ++index) {
            const CellFacts cell = analysis.cells.at({data}).cells[index];
            lines.push_back(cell.candidates == 0 ? 0 : trace.siteOf(trace.events[cell.writer]).position.line);
        }
        EXPECT_THAT(lines, ElementsAre(1, 0, 2, 0, 0));
    }
}

} // namespace
} // namespace blockscope::proof
