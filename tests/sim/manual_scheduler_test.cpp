#include "gpu/trace/move_text.h"
#include "gpu/trace/move_wording.h"
#include "tests/device/test_kernel.h"
#include "tests/harness/run_facts.h"

#include <gmock/gmock.h>

namespace blockscope {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class MovesByHand : public testing::Test {
protected:
    void SetUp() override { SKIP_WITHOUT_NVRTC(); }

    static Trace played(TestKernel kernel, std::string_view moves, const std::string& model = "classroom") {
        kernel.options.moves = movesFromText(moves);
        return kernel.simulate(model);
    }

    static ManualRun handOf(const Trace& trace) { return trace.manual.value_or(ManualRun()); }

    /// A line for each lane group.
    static std::vector<std::string> standing(const Trace& trace) {
        std::vector<std::string> lines;
        for (const LaneGroup& group : handOf(trace).groups)
            lines.push_back(movesToText(std::array{stepOf(trace, group)}) + " " +
                            (group.canGo() ? nextDeed(trace, group, group.lanes) : group.obstacle));
        return lines;
    }
};

TEST_F(MovesByHand, NothingHappensBeforeTheFirstMove) {
    const Trace trace = played({.body = "a[t] = 7; b[t] = 2;", .config = {.block = {40}}}, "");
    EXPECT_TRUE(trace.isPaused());
    EXPECT_THAT(trace.events, IsEmpty());
    EXPECT_THAT(standing(trace), ElementsAre("b0w0 write 7 to a[0..31]", "b0w1 write 7 to a[32..39]"));
}

TEST_F(MovesByHand, ABarrierHoldsAWarpUntilTheOthersArrive) {
    const TestKernel kernel{.body = "a[t] = 1;\n__syncthreads();\nb[t] = 2;", .config = {.block = {128}}};
    const Trace trace = played(kernel, "b0w0,b0w1,b0w0,b0w2");
    EXPECT_EQ(handOf(trace).movesMade, 2);
    EXPECT_EQ(handOf(trace).refusal,
              "Block 0, warp 0 cannot go: it waits at the barrier on line 3 for warps 2, 3.");
    EXPECT_EQ(standing(played(kernel, "b0")).front(), "b0w0 write 2 to b[0..31]");
    EXPECT_EQ(standing(played(kernel, "b0w0l0-7")).front(),
              "b0w0l0-7 waits at the barrier on line 3 for threads 8–31 and warps 1–3");
}

TEST_F(MovesByHand, DivergedLanesAreGroupsOfTheirOwnUnlessTheWarpIsInLockStep) {
    const TestKernel kernel{.body = "if (t < 8) atomicAdd(a, 1); else b[t] = 2;"};
    EXPECT_THAT(standing(played(kernel, "")),
                ElementsAre("b0w0l0-7 atomic on a[0]", "b0w0l8-31 write 2 to b[8..31]"));
    EXPECT_EQ(finalValues(played(kernel, "b0w0l3.5"), "a").front(), 2);

    const std::vector<LaneGroup> tied = handOf(played(kernel, "", "geforce-8500gt")).groups;
    ASSERT_EQ(tied.size(), 2);
    EXPECT_NE(tied[0].canGo(), tied[1].canGo());
    EXPECT_THAT(handOf(played({.body = "a[t] = 1;"}, "b0w0l0", "geforce-8500gt")).refusal,
                testing::HasSubstr("run in lock-step, so threads 1–31 would have to go too"));
}

TEST_F(MovesByHand, ALaneWaitsForTheOthersInAShuffle) {
    const TestKernel kernel{.body = "a[t] = t;\nb[t] = __shfl_xor_sync(3, t, 1);", .config = {.block = {2}}};
    EXPECT_EQ(standing(played(kernel, "b0w0l0")).front(),
              "b0w0l0 waits in the shuffle or vote on line 3 for thread 1");
    EXPECT_EQ(finalValues(played(kernel, "b0w0l0,b0w0l1,b0w0"), "b").front(), 1);
}

TEST_F(MovesByHand, ABlockWaitsForAnSmUntilAnotherHasEnded) {
    const TestKernel kernel{.body = "a[blockIdx.x] = 1;", .config = {.grid = {4}, .block = {512}}};
    const ManualRun early = handOf(played(kernel, "b2", "geforce-8500gt"));
    EXPECT_THAT(early.refusal, testing::HasSubstr("waits for room on an SM"));
    EXPECT_EQ(early.waitingBlocks, (BlockRange{2, 3}));
    const ManualRun later = handOf(played(kernel, "b1+,b2+,b1", "geforce-8500gt"));
    EXPECT_EQ(later.refusal, "Block 1 cannot go: it has ended.");
    EXPECT_EQ(later.waitingBlocks, std::nullopt);
}

TEST_F(MovesByHand, AMoveComesBackFromASpinAndTheSpinEndsWithTheFlag) {
    const TestKernel kernel{
        .body = "if (t == 0) { while (atomicAdd(a, 0) == 0) {} b[0] = 1; } else atomicExch(a, 1);",
        .config = {.grid = {2}, .block = {1}}};
    EXPECT_EQ(handOf(played(kernel, "b0+")).groups.at(0).state, GroupState::Spinning);
    EXPECT_EQ(handOf(played(kernel, "b0+,b1+")).groups.at(0).state, GroupState::Ready);
    EXPECT_EQ(played(kernel, "b0+,b1+,b0+").launches.back().end, LaunchEnd::Finished);
}

TEST_F(MovesByHand, AMoveComesBackFromAnyEndlessLoopAndOnlyTheEndProvesAHang) {
    for (const char* loop :
         {"for (;;) asm volatile(\"\");", "for (;;) __syncthreads();", "for (;;) atomicAdd(a, 1);",
          "while (clock64() >= 0) {}", "while (*(volatile int*)a == 0) __nanosleep(99);"}) {
        const Trace trace = played({.body = loop, .config = {.block = {33}}}, "b0w0,b0+");
        EXPECT_TRUE(trace.isPaused()) << loop;
        EXPECT_EQ(handOf(trace).movesMade, 2) << loop;
    }
    EXPECT_EQ(played({.body = "while (*(volatile int*)a == 0) {}"}, "b0+,end").launches.back().end,
              LaunchEnd::Hung);
}

TEST_F(MovesByHand, ItIsAHangAtOnceWhenNobodyCanGo) {
    const TestKernel kernel{.body = "if (t < 32) asm(\"bar.sync 1;\"); else asm(\"bar.sync 2;\");",
                            .config = {.block = {64}}};
    EXPECT_TRUE(played(kernel, "b0w0").isPaused());
    EXPECT_THAT(kindsFoundBy(analyze(played(kernel, "b0w0,b0w1"))), ElementsAre("hang"));
}

TEST_F(MovesByHand, AReadOfUnwrittenMemoryIsNoFindingWhileAWriteMayYetCome) {
    const TestKernel kernel{.body = "if (t == 0) b[0] = a[0]; else a[0] = 1;",
                            .config = {.grid = {2}, .block = {1}}};
    const auto kindsAfter = [&](std::string_view moves) {
        Trace trace = played(kernel, moves);
        trace.buffers.front().initialized = false;
        return kindsFoundBy(analyze(trace));
    };
    EXPECT_THAT(kindsAfter("b0+"), IsEmpty());
    EXPECT_THAT(kindsAfter("b0+,b1+"), ElementsAre("race"));
}

TEST_F(MovesByHand, RefusesThreadsThatDoNotExistAndMovesAfterTheEnd) {
    const TestKernel kernel{.body = "a[t] = 1;", .config = {.block = {2}}};
    EXPECT_EQ(handOf(played(kernel, "b1")).refusal, "Block 1 cannot go: the launch has only 1 block.");
    for (const char* move : {"b0w1", "b0w0l2", "b0w4294967295"})
        EXPECT_THAT(handOf(played(kernel, move)).refusal, testing::HasSubstr("a block has only 2 threads"));
    EXPECT_EQ(handOf(played(kernel, "b0,b0")).refusal, "The run has ended.");
    EXPECT_EQ(handOf(played(kernel, "end,b0")).refusal, "The run has ended.");
    EXPECT_EQ(handOf(played(kernel, "b0,end")).movesMade, 2);
}

} // namespace
} // namespace blockscope
