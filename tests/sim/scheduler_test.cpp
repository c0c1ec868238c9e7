#include "tests/device/test_kernel.h"
#include "tests/harness/run_facts.h"

#include <gmock/gmock.h>

namespace blockscope {
namespace {

using testing::ElementsAre;

class Scheduling : public testing::Test {
protected:
    void SetUp() override { SKIP_WITHOUT_NVRTC(); }

    static TestKernel scheduled(TestKernel kernel, Schedule schedule, std::uint64_t seed = 1) {
        kernel.options.schedule = schedule;
        kernel.options.seed = seed;
        return kernel;
    }

    /// The warp that made each store, in order.
    static std::vector<std::uint32_t> storingWarps(const Trace& trace) {
        std::vector<std::uint32_t> warps;
        for (const Event& store : eventsOfKind(trace, EventKind::Store))
            if ((store.flags & kStartsRequest) != 0)
                warps.push_back(indexOf(store.thread) / kWarpSize);
        return warps;
    }
};

const TestKernel kTwoStores{.body = "a[t] = 1; b[t] = 2;", .config = {.grid = {2}, .block = {64}}};

TEST_F(Scheduling, FixedSchedulesRunWarpsInTheirStatedOrder) {
    EXPECT_THAT(storingWarps(scheduled(kTwoStores, Schedule::Lockstep).simulate()),
                ElementsAre(0, 1, 2, 3, 0, 1, 2, 3));
    EXPECT_THAT(storingWarps(scheduled(kTwoStores, Schedule::Serial).simulate()),
                ElementsAre(0, 0, 1, 1, 2, 2, 3, 3));
    EXPECT_THAT(storingWarps(scheduled(kTwoStores, Schedule::Reverse).simulate()),
                ElementsAre(3, 3, 2, 2, 1, 1, 0, 0));
}

TEST_F(Scheduling, OneSeedGivesOneTraceAndOtherSeedsGiveOthers) {
    for (const Schedule schedule : {Schedule::Staggered, Schedule::Random}) {
        std::set<std::vector<std::uint32_t>> orders;
        for (std::uint64_t seed = 1; seed <= 10; ++seed) {
            const TestKernel kernel = scheduled(kTwoStores, schedule, seed);
            EXPECT_TRUE(kernel.simulate() == kernel.simulate()) << "seed " << seed;
            orders.insert(storingWarps(kernel.simulate()));
        }
        EXPECT_GT(orders.size(), 5) << nameOf(schedule);
    }
}

TEST_F(Scheduling, EveryScheduleLetsASpinnersPartnerRun) {
    // Four threads hand a token round three times: two lanes of one warp, another warp, another block.
    const TestKernel kernel{.body =
                                "const int seat = t == 0 ? 3 : t == 1 ? 1 : t == 32 ? 2 : t == 64 ? 0 : -1;"
                                "for (int round = 0; round < 3 && seat >= 0; ++round) {"
                                "  while (atomicAdd(a, 0) != round * 4 + seat) {} atomicAdd(a, 1); }",
                            .config = {.grid = {2}, .block = {64}}};
    for (const char* schedule : EnumNames<Schedule>::kNames)
        EXPECT_EQ(finalValues(scheduled(kernel, *enumNamed<Schedule>(schedule)).simulate(), "a")[0], 12)
            << schedule;
}

TEST_F(Scheduling, LockStepLanesHangOnASpinLockThatIndependentLanesPass) {
    const TestKernel kernel{.body = "while (atomicCAS(a, 0, 1) != 0) {} atomicExch(a, 0);"};
    EXPECT_EQ(kernel.simulate("classroom").launches[0].end, LaunchEnd::Finished);
    EXPECT_EQ(kernel.simulate("geforce-8500gt").launches[0].end, LaunchEnd::Hung);
}

TEST_F(Scheduling, AModelHoldsOnlyAsManyBlocksAsItsLimitsAllow) {
    const auto mostAtOnce = [](LaunchConfig config) {
        const Trace trace =
            TestKernel{.body = "a[t] = 1;", .config = config, .cells = 16384}.simulate("geforce-8500gt");
        std::map<BlockId, int> liveThreads;
        std::size_t most = 0;
        for (const Event& event : trace.events) {
            const BlockId block = trace.launches[0].blockOf(event.thread);
            if ((liveThreads[block] += event.kind == EventKind::ThreadStart ? 1
                                       : event.kind == EventKind::ThreadEnd ? -1
                                                                            : 0) == 0)
                liveThreads.erase(block);
            most = std::max(most, liveThreads.size());
        }
        return most;
    };
    EXPECT_EQ(mostAtOnce({.grid = {20}, .block = {512}}), 2);
    EXPECT_EQ(mostAtOnce({.grid = {20}, .block = {32}}), 16);
    EXPECT_EQ(mostAtOnce({.grid = {20}, .block = {32}, .dynamicSharedBytes = 5000}), 6);
}

TEST_F(Scheduling, DivergedLanesComeTogetherAgain) {
    const Trace trace =
        TestKernel{.body = "for (int i = 0; i < t; ++i) atomicAdd(b + t, 1); a[t] = 1;"}.simulate();
    EXPECT_THAT(storingWarps(trace), ElementsAre(0));
}

TEST_F(Scheduling, LanesThatTakeTurnsToIdleInAVoteDoNotHang) {
    const Trace trace = TestKernel{.body = R"(
        unsigned x = t;
        const int work = b[0] + 20000;
        for (int round = 0; round < 2; ++round)
            for (int left = t % 2 == round ? work : 0; __any_sync(~0U, left > 0);)
                if (left > 0) { --left; x = x * 3 + 1; }
        a[t] = x != 77;)",
                                   .config = {.grid = {8}, .block = {256}},
                                   .cells = 2048,
                                   .options = {.timeout = std::chrono::minutes(2)}}
                            .simulate();
    EXPECT_EQ(trace.launches[0].end, LaunchEnd::Finished);
    EXPECT_THAT(finalValues(trace, "a"), testing::Each(1));
}

TEST_F(Scheduling, LanesThatAllWaitInAVoteHang) {
    const Trace trace =
        TestKernel{.body = "while (__any_sync(~0U, ((volatile int*)a)[t % 2] == 0)) {}"}.simulate();
    EXPECT_EQ(trace.launches[0].end, LaunchEnd::Hung);
}

TEST_F(Scheduling, AnUnknownInstructionIsNamedAndLeavesTheRunIncomplete) {
    const Trace trace = TestKernel{.body = R"(asm volatile("mov.u32 %0, %%pm0;" : "=r"(a[t]));)"}.simulate();
    EXPECT_EQ(analyze(trace).verdict, Verdict::Incomplete);
    EXPECT_THAT(trace.launches[0].detail, testing::HasSubstr("'mov.u32' as used at test.cu:2"));
}

TEST_F(Scheduling, ALocalOverrunNeverReachesTheHostsMemory) {
    const Trace trace =
        TestKernel{.body = "volatile int mine[4]; mine[t * 1000000] = 1; a[t] = mine[0];"}.simulate();
    EXPECT_THAT(kindsFoundBy(analyze(trace)), ElementsAre("out-of-bounds", "uninitialized-read"));
}

} // namespace
} // namespace blockscope
