#include "tests/runtime/program_test.h"

#include <csignal>

namespace blockscope {
namespace {

using testing::Contains;
using testing::HasSubstr;

class Runaway : public ProgramTest {
protected:
    static constexpr std::size_t kMostOutputBytes = 16 << 20;

    /// Whatever the action does, the launch before it is kept, and the next run works.
    Trace survive(const std::string& action, double seconds = 60) {
        RunRequest request = requestFor("programs/runaway.cu", {action});
        request.timeoutSeconds = seconds;
        request.maxEvents = 200'000;
        Trace trace = runner.run(request);
        EXPECT_THAT(finalValues(trace, "cell"), testing::ElementsAre(1));
        EXPECT_EQ(nameOf(analyze(runner.run(requestFor("programs/runaway.cu", {"end"}))).verdict), "clean");
        return trace;
    }

    static ProgramRun programOf(const Trace& trace) { return trace.program.value_or(ProgramRun()); }
};

TEST_P(Runaway, RecursionOnTheHostIsACrash) {
    const Trace trace = survive("recurse");
    EXPECT_EQ(nameOf(programOf(trace).end), nameOf(ProgramEnd::Crashed));
    EXPECT_EQ(programOf(trace).status, SIGSEGV);
    EXPECT_EQ(nameOf(analyze(trace).verdict), "incomplete");
}

TEST_P(Runaway, PrintingOnTheHostIsCutAndTimedOut) {
    const Trace trace = survive("print", 2);
    EXPECT_EQ(nameOf(programOf(trace).end), nameOf(ProgramEnd::TimedOut));
    EXPECT_THAT(trace.output.size(), testing::AllOf(testing::Gt(0), testing::Le(kMostOutputBytes)));
    EXPECT_EQ(testing::Value(programOf(trace).remarks, Contains(HasSubstr("first 16 MB"))),
              trace.output.size() == kMostOutputBytes);
}

TEST_P(Runaway, EndlessCallsMeetTheTimeLimitAndAreNotTakenForAWaitForInput) {
    const Trace trace = survive("synchronize", 3);
    EXPECT_EQ(nameOf(programOf(trace).end), nameOf(ProgramEnd::TimedOut));
    EXPECT_THAT(analyze(trace).incompleteReasons, testing::ElementsAre(HasSubstr("still making CUDA calls")));
}

TEST_P(Runaway, PrintingInAKernelStopsTheProgram) {
    const Trace trace = survive("print-in-kernel", 3);
    EXPECT_EQ(nameOf(programOf(trace).end), nameOf(ProgramEnd::Stopped));
    EXPECT_LT(trace.output.size(), 33 << 20);
    EXPECT_THAT(analyze(trace).incompleteReasons,
                Contains(HasSubstr("chatter was stopped at the time limit")));
}

TEST_P(Runaway, PrintingInLaunchAfterLaunchIsCut) {
    const Trace trace = survive("print-in-launches");
    EXPECT_EQ(nameOf(programOf(trace).end), nameOf(ProgramEnd::Stopped));
    ASSERT_GT(trace.output.size(), 32 << 20);
    EXPECT_EQ(trace.output.substr(32 << 20, 100),
              "\n[Only the first 32 MB of the kernels' output were kept.]\n");
}

TEST_P(Runaway, MoreMemoryThanTheDeviceHasIsRefusedAndTheProgramGoesOn) {
    const Trace trace = survive("allocate");
    EXPECT_EQ(trace.output, "cudaErrorMemoryAllocation\ncudaSuccess\n");
    EXPECT_THAT(programOf(trace).failedCalls,
                Contains(testing::Field(&FailedCall::reason, HasSubstr("that are free"))));
}

BLOCKSCOPE_ON_BOTH_BACK_ENDS(Runaway);

} // namespace
} // namespace blockscope
