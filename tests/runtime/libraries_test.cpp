#include "gpu/trace/trace_file.h"
#include "tests/runtime/program_test.h"

namespace blockscope {
namespace {

using testing::AllOf;
using testing::HasSubstr;

struct LabelledUse {
    const char* argument;
    FindingKind kind;
    /// Part of the finding's message.
    const char* words;
};

class OrderedWork : public ProgramTest {
protected:
    /// The findings must be the same if the launches are summarized.
    void expectFindings(const std::string& program, std::initializer_list<LabelledUse> uses) {
        for (const LabelledUse& use : uses)
            for (const bool isSummarized : {false, true}) {
                RunRequest request = requestFor(program, {use.argument});
                request.maxEvents = isSummarized ? 1 : request.maxEvents;
                const Trace trace = runner.run(request);
                const Analysis analysis = analyze(trace);
                ASSERT_THAT(kindsFoundBy(analysis), testing::ElementsAre(nameOf(use.kind))) << use.argument;
                EXPECT_THAT(analysis.findings.front().message, HasSubstr(use.words));
                EXPECT_THAT(analysis.incompleteReasons, testing::IsEmpty()) << use.argument;
                if (trace.launches.empty())
                    break;
            }
    }

    std::string outputOfClean(const std::string& program, const char* argument) {
        const Trace trace = runner.run(requestFor(program, {argument}));
        EXPECT_EQ(nameOf(analyze(trace).verdict), "clean") << argument;
        return trace.output;
    }
};

class LibraryCalls : public OrderedWork {
protected:
    const std::string program = "programs/libraries.cu";
};

TEST_P(LibraryCalls, AreCleanWhereTheyAreOrderedAndFit) {
    for (const char* use :
         {"only-library", "same-stream", "interleaved-halves", "host-read-after-dot", "random"})
        outputOfClean(program, use);
    EXPECT_EQ(outputOfClean(program, "held-up"), "6\n");
    EXPECT_EQ(outputOfClean(program, "captured"), "8\n");
}

TEST_P(LibraryCalls, RaceWithKernelsCopiesHostCodeAndEachOther) {
    using enum FindingKind;
    expectFindings(program, {{"other-stream", Race, "the cublasSgemm at line 28 on stream 1 reads it"},
                             {"early-copy", Race, "cublasSgemm at line 28 on stream 1 writes c[0][0]"},
                             {"overlapping-halves", Race, "writes c[0][7]"},
                             {"early-host-read", Race, "the host has not waited for cublasSgemm"},
                             {"random-other-stream", Race, "curandGenerateUniform at line 85 on stream 2"}});
}

TEST_P(LibraryCalls, HaveTheirOperandsChecked) {
    using enum FindingKind;
    expectFindings(program,
                   {{"overrun", OutOfBounds, "write 16 columns of 64 bytes"},
                    {"random-overrun", OutOfBounds, "write 4,096 bytes of a"},
                    {"unset-input", UninitializedRead, "nothing has written 192 of them, from a[4][0] on"},
                    {"unset-output", UninitializedRead, "256 cells of c, but nothing has written any"},
                    {"short-leading", InvalidCall, "CUBLAS_STATUS_INVALID_VALUE: the leading dimension of A"},
                    {"host-matrix", InvalidCall, "a pointer for A that is null or the host's"},
                    {"in-place", InvalidCall, "writes C over one of its inputs"}});
}

TEST_P(LibraryCalls, KeepTheirFindingsInAStoredTrace) {
    const Trace trace = runner.run(requestFor(program, {"unset-input"}));
    EXPECT_EQ(analyze(traceFromBytes(traceToBytes(trace))).findings, analyze(trace).findings);
}

class GraphNodes : public OrderedWork {
protected:
    const std::string program = "programs/graph_order.cu";
};

TEST_P(GraphNodes, AreOrderedByEdgesAndByTheStreamOfTheLaunch) {
    for (const char* order : {"edge", "through-empty", "child", "fork-after", "twice", "kernel-behind",
                              "free-after-use", "again"})
        outputOfClean(program, order);
}

TEST_P(GraphNodes, RaceWhereNoEdgeOrdersThem) {
    using enum FindingKind;
    expectFindings(program,
                   {{"no-edge", Race, "no path of the graph's edges"},
                    {"fork-before", Race, "consume (launched at line 46 on branch 2 of graph 1)"},
                    {"child-without-edge", Race, "no path of the graph's edges"},
                    {"beside-pageable-copy", Race, "no path of the graph's edges"},
                    {"kernel-beside", Race, "orders the graph's launch"},
                    {"free-beside-use", Race, "may be given away"},
                    {"again-unwritten", UninitializedRead, "allocated it again"},
                    {"use-after-free", OutOfBounds, "cudaGraphAddMemFreeNode at line 56 has freed it"}});
}

TEST_P(GraphNodes, AConditionChoosesWhichBodyRunsAndHowOften) {
    EXPECT_EQ(outputOfClean(program, "cond-while"), "5 rounds\n");
    EXPECT_EQ(outputOfClean(program, "cond-if"), "1 rounds\n");
    EXPECT_EQ(outputOfClean(program, "cond-switch"), "0 rounds\n");
    expectFindings(program, {{"cond-unset", FindingKind::UninitializedRead, "cudaGraphAddNode"},
                             {"cond-beside", FindingKind::Race, "no path of the graph's edges"}});
}

TEST_P(GraphNodes, AClusterAttributeStopsTheRunByName) {
    EXPECT_THAT(analyze(runner.run(requestFor(program, {"cluster"}))).incompleteReasons,
                testing::ElementsAre(AllOf(HasSubstr("graph_order.cu:38"), HasSubstr("ClusterDimension"))));
}

BLOCKSCOPE_ON_BOTH_BACK_ENDS(LibraryCalls);
BLOCKSCOPE_ON_BOTH_BACK_ENDS(GraphNodes);

} // namespace
} // namespace blockscope
