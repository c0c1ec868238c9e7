#include "gpu/trace/trace_file.h"
#include "tests/harness/temporary_folder.h"
#include "tests/runtime/program_test.h"

namespace blockscope {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Overlap : public ProgramTest {
protected:
    using Words = std::vector<std::string>;

    Analysis analysisOf(const Words& arguments, const std::string& program = "handshakes") {
        RunRequest request = requestFor("programs/" + program + ".cu", arguments);
        request.maxEvents = maxEvents;
        trace = runner.run(request);
        return analyze(trace);
    }

    void expectClean(const Words& arguments, const std::string& output,
                     const std::string& program = "handshakes") {
        SCOPED_TRACE(testing::PrintToString(arguments));
        const Analysis analysis = analysisOf(arguments, program);
        for (const Finding& finding : analysis.findings)
            ADD_FAILURE() << finding.message;
        EXPECT_THAT(analysis.incompleteReasons, IsEmpty());
        EXPECT_EQ(trace.output, output);
    }

    /// Returns the first finding's advice.
    std::string expectOnly(std::string_view kind, const Words& arguments,
                           const std::string& program = "handshakes") {
        SCOPED_TRACE(testing::PrintToString(arguments));
        const Analysis analysis = analysisOf(arguments, program);
        EXPECT_THAT(kindsFoundBy(analysis), ElementsAre(kind));
        for (const Finding& finding : analysis.findings)
            EXPECT_THAT(finding.sites,
                        testing::AllOf(testing::Not(IsEmpty()),
                                       testing::Each(testing::Field(&FindingSite::line, testing::Gt(0)))));
        return analysis.findings.empty() ? "" : analysis.findings.front().advice;
    }

    Trace trace;
    decltype(RunRequest::maxEvents) maxEvents = RunRequest().maxEvents;
};

TEST_P(Overlap, HostAndKernelShakeHands) {
    for (const char* memory : {"pinned", "managed", "registered"}) {
        expectClean({"two-way", memory}, "answered\n42\n");
        expectClean({"limited", memory}, "42\n");
        expectClean({"one-way", memory}, "answered\n43\n");
    }
    expectClean({"variable", "device"}, "42\n");
    expectClean({"swap", "pinned"}, "42\n");
}

TEST_P(Overlap, AHandshakeWithTheHostNeedsItsFencesAndItsWait) {
    for (const char* mistake : {"no-acquire", "no-release", "no-wait", "flag-first"})
        EXPECT_THAT(expectOnly("race", {"two-way", "pinned", mistake}), HasSubstr("__threadfence_system()"));
}

TEST_P(Overlap, RegisteredMemoryThatCannotBeGuardedStillCarriesFlags) {
    const Analysis analysis = analysisOf({"limited", "global"});
    EXPECT_THAT(analysis.findings, IsEmpty());
    EXPECT_THAT(analysis.incompleteReasons, ElementsAre(HasSubstr("cudaHostRegister")));
    EXPECT_EQ(trace.output, "42\n");
}

TEST_P(Overlap, AFlagMayComeAfterAQueryOrFromAnotherThread) {
    expectClean({"query", "pinned"}, "cudaErrorNotReady\nanswered\n43\n");
    expectClean({"thread", "pinned"}, "answered\n43\n");
    expectClean({"function", "pinned"}, "answered\n43\n");
    expectClean({"exit", "pinned"}, "");
}

TEST_P(Overlap, APersistentKernelServesAQueue) {
    expectClean({"queue", "pinned"}, "26880\n");
    expectClean({"busy-queue", "managed"}, "26880\n");
    expectOnly("race", {"queue", "pinned", "no-barrier"});
    expectOnly("race", {"queue", "pinned", "no-wait"});
}

TEST_P(Overlap, LongHostLoopsAreFollowedByThePage) {
    expectClean({"large", "pinned"}, "200000\n");
    expectOnly("race", {"large", "pinned", "no-wait"});
}

TEST_P(Overlap, ACopyOrAMemsetSetsAFlag) {
    for (const char* pattern : {"copy", "memset"}) {
        expectClean({pattern, "device"}, "42\n");
        expectOnly("race", {pattern, "device", "flag-first"});
    }
}

TEST_P(Overlap, KernelsSignalToEachOther) {
    for (const auto& [pattern, output] :
         {std::pair{"receiver-first", "42\n"}, {"sender-first", "42\n"}, {"ping-pong", "40\n"}}) {
        expectClean({pattern, "device"}, output);
        expectOnly("race", {pattern, "device", "no-release"});
    }
}

TEST_P(Overlap, AFlagPublishesTheLaunchesBeforeItsOwn) {
    expectClean({"flag-kernel", "device"}, "42\n");
    maxEvents = 1;
    expectClean({"flag-kernel", "device"}, "42\n");
}

TEST_P(Overlap, ALaunchThatOnlySeemedToWaitIsSummarizedOnceItsLogIsFull) {
    maxEvents = 150'000;
    expectClean({"search", "device"}, "1\n");
    EXPECT_TRUE(trace.hasSummary());
}

TEST_P(Overlap, AWaitForWhatNeverComesIsAHang) {
    EXPECT_THAT(expectOnly("hang", {"one-way", "pinned", "no-flag"}),
                HasSubstr("waits in cudaStreamSynchronize"));
    EXPECT_THAT(expectOnly("hang", {"exit", "pinned", "no-flag"}), HasSubstr("The program has ended."));
    expectOnly("hang", {"thread", "pinned", "no-flag"});
    expectOnly("hang", {"copy", "device", "same-stream"});
    expectOnly("hang", {"receiver-first", "device", "same-stream"});
    expectOnly("hang", {"ping-pong", "device", "wrong-turn"});
    expectClean({"ping-pong", "device"}, "40\n");
}

TEST_P(Overlap, ALaunchThatWaitsIsLoggedWholeInALargeRun) {
    maxEvents = 1;
    expectClean({"limited", "pinned"}, "42\n");
    expectClean({"busy-queue", "pinned"}, "26880\n");
    expectClean({"two-way", "pinned"}, "answered\n42\n");
    expectClean({"ping-pong", "device"}, "40\n");
    expectOnly("race", {"ping-pong", "device", "no-release"});
}

TEST_P(Overlap, WorkWaitsBehindAHostFunction) {
    for (const char* action : {"nothing", "pageable", "fill-then-open", "other-stream"})
        expectClean({action}, "42\n", "held_stream");
    expectOnly("race", {"open-then-read"}, "held_stream");
}

TEST_P(Overlap, AKernelFollowsARegisteredPointerThatItReadsFromMemory) {
    for (const char* memory : {"device", "managed", "variable"})
        expectClean({memory}, "2000 1023\n", "registered_pointers");
}

TEST_P(Overlap, ASavedTraceKeepsTheOrder) {
    expectClean({"queue", "pinned"}, "26880\n");
    const TemporaryFolder folder;
    saveTrace(trace, folder.pathOf("queue.bstrace"));
    const Trace loaded = loadTrace(folder.pathOf("queue.bstrace"));
    EXPECT_EQ(loaded.program, trace.program);
    EXPECT_EQ(analyze(loaded).verdict, Verdict::Clean);
}

BLOCKSCOPE_ON_BOTH_BACK_ENDS(Overlap);

} // namespace
} // namespace blockscope
