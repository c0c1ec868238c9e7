#include "tests/runtime/program_test.h"

namespace blockscope {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class HostOrder : public ProgramTest {
protected:
    /// The verdict and kinds must be the same if the launches are summarized.
    Analysis analysisOf(const std::string& program, const std::vector<std::string>& arguments = {}) {
        RunRequest request = requestFor("programs/" + program + ".cu", arguments);
        const Trace trace = runner.run(request);
        output = trace.output;
        Analysis analysis = analyze(trace);
        request.maxEvents = 1;
        const Analysis summarized = analyze(runner.run(request));
        EXPECT_EQ(kindsFoundBy(summarized), kindsFoundBy(analysis)) << testing::PrintToString(arguments);
        EXPECT_EQ(summarized.verdict, analysis.verdict) << testing::PrintToString(arguments);
        return analysis;
    }

    std::string adviceFor(const std::string& name) {
        RunRequest request = requestFor(name);
        request.keepsContents = false;
        std::string advice;
        for (const Finding& finding : analyze(runner.run(request), {}, Depth::Findings).findings)
            advice += finding.advice + "\n";
        return advice;
    }

    std::string output;
};

TEST_P(HostOrder, HostCodeRacesWithUnfinishedWorkOnPartOfAPage) {
    for (const char* memory : {"managed", "pinned", "registered"})
        for (const char* action : {"read", "beside-then-read", "write", "copy-then-write", "rows-then-read"})
            EXPECT_THAT(kindsFoundBy(analysisOf("early_host_code", {memory, action})), ElementsAre("race"))
                << memory << " " << action;
}

TEST_P(HostOrder, HostCodeMayUseTheRestOfThePage) {
    for (const char* memory : {"managed", "pinned", "registered"})
        for (const auto& [action, printed] : {std::pair{"beside", "ok\n303 2\n"},
                                              {"waited", "7 1\n"},
                                              {"shared-read", "1 1\n"},
                                              {"flag", "7 1\n"}}) {
            EXPECT_EQ(nameOf(analysisOf("early_host_code", {memory, action}).verdict), "clean")
                << memory << " " << action;
            EXPECT_EQ(output, printed) << memory << " " << action;
        }
}

TEST_P(HostOrder, RegisteredMemoryThatCannotBeGuardedIsNamed) {
    EXPECT_THAT(analysisOf("early_host_code", {"stack", "read"}).incompleteReasons,
                ElementsAre(HasSubstr("cudaHostRegister")));
}

TEST_P(HostOrder, ThreadsFunctionsAndPoolsOrderNothingByThemselves) {
    for (const char* order : {"sleep", "function-then-read", "function-on-other-stream", "pool-early-use",
                              "pool-early-free", "pool-plain-free"})
        EXPECT_THAT(kindsFoundBy(analysisOf("host_order", {order})), ElementsAre("race")) << order;
    EXPECT_THAT(kindsFoundBy(analysisOf("hostfunc_hides_race")), ElementsAre("race"));
}

TEST_P(HostOrder, JoinsMutexesAndEventsPassAWaitOn) {
    for (const char* order : {"join", "device-wait-and-join", "mutex", "condition", "pool",
                              "function-announces", "function-then-copy"})
        EXPECT_EQ(nameOf(analysisOf("host_order", {order}).verdict), "clean") << order;
    EXPECT_EQ(output, "14\n");
}

TEST_P(HostOrder, AHandoverThroughAnAtomicIsNamedAndNoFinding) {
    const Analysis analysis = analysisOf("atomic_handover");
    EXPECT_THAT(analysis.findings, IsEmpty());
    EXPECT_THAT(analysis.incompleteReasons, ElementsAre(HasSubstr("another host thread")));
}

TEST_P(HostOrder, AdviceNamesTheLikelyCause) {
    EXPECT_THAT(adviceFor("../cases/malloc_size_in_elements.bug.cu"),
                HasSubstr("in elements rather than bytes: the allocation at line 20"));
    EXPECT_THAT(adviceFor("../cases/pitch_taken_for_width.bug.cu"), HasSubstr("taken for the pitch"));
    EXPECT_THAT(adviceFor("../cases/event_recorded_twice.bug.cu"), HasSubstr("recorded twice"));
    EXPECT_THAT(adviceFor("../cases/cub_reduce_wrong_block_shape.bug.cu"),
                HasSubstr("at line 9 is declared for one row of 256 threads, and the block has 16 by 16"));
    EXPECT_THAT(adviceFor("programs/plain_grid_sync.cu"), HasSubstr("cudaLaunchCooperativeKernel"));
    EXPECT_THAT(adviceFor("programs/row_offset_overflows_int.cu"), HasSubstr("overflowed an int"));
}

BLOCKSCOPE_ON_BOTH_BACK_ENDS(HostOrder);

} // namespace
} // namespace blockscope
