// The numbers that the people who first asked about these bugs saw.
#include "gpu/report/report.h"
#include "gpu/run/runner.h"
#include "tests/harness/cli_process.h"
#include "tests/harness/run_facts.h"

#include <iostream>

namespace blockscope {
namespace {

using testing::AnyOf;
using testing::ElementsAre;

Trace swapOnThe8500Gt(std::int64_t group, Build build) {
    return Runner().run({.target = "block-swap",
                         .parameters = {{"group", group}},
                         .deviceModel = "geforce-8500gt",
                         .build = build});
}

std::vector<double> halvesHolding(const std::vector<double>& halves) {
    std::vector<double> cells;
    for (const double value : halves)
        cells.insert(cells.end(), 512, value);
    return cells;
}

TEST(BlockSwap, GroupsOfFourGoWrongOnThe8500Gt) {
    for (const Build build : {Build::Optimized, Build::AsWritten}) {
        const Trace trace = swapOnThe8500Gt(4, build);
        EXPECT_EQ(finalValues(trace, "a"), halvesHolding({0, 0, 2, 0, 0, 5, 0, 7}));
        EXPECT_EQ(resultSummary(analyze(trace)), "2,048 of 4,096 cells wrong");
    }
}

TEST(BlockSwap, GroupsOfTwoAreRightOnThe8500GtAndStillRace) {
    for (const Build build : {Build::Optimized, Build::AsWritten}) {
        const Trace trace = swapOnThe8500Gt(2, build);
        EXPECT_EQ(finalValues(trace, "a"), halvesHolding({0, 2, 1, 3, 4, 6, 5, 7}));
        EXPECT_EQ(analyze(trace).result, Result::Right);
        EXPECT_THAT(kindsFoundBy(analyze(trace)), ElementsAre("race"));
    }
}

TEST(BlockSwap, TwoKernelsGiveTheIntendedHalves) {
    const Trace trace =
        Runner().run({.target = "block-swap", .variant = "two-kernels", .backend = Backend::Simulator});
    EXPECT_EQ(finalValues(trace, "a"), halvesHolding({0, 4, 2, 6, 1, 5, 3, 7}));
}

TEST(BlockSwap, WhatThe8500GtCannotLaunchIsALaunchError) {
    const RunRequest tooLarge{
        .target = "block-swap", .parameters = {{"threads", 513}}, .deviceModel = "geforce-8500gt"};
    const RunRequest cooperative{
        .target = "block-swap", .variant = "grid-sync", .deviceModel = "geforce-8500gt"};
    for (const RunRequest& request : {tooLarge, cooperative})
        EXPECT_THAT(kindsFoundBy(analyze(Runner().run(request))), ElementsAre("launch-error"));
}

TEST(LostUpdate, GivesSixOrTwentyTwoWhereAnAtomicGivesTwentyEight) {
    RunRequest request{.target = "lost-update", .backend = Backend::Simulator};
    for (request.seed = 1; request.seed <= 10; request.seed = request.seed.value_or(0) + 1)
        EXPECT_THAT(finalValues(Runner().run(request), "sum"), ElementsAre(AnyOf(6, 22)));
    request.variant = "atomic";
    EXPECT_THAT(finalValues(Runner().run(request), "sum"), ElementsAre(28));
}

TEST(ScratchReuse, OneLoopIsRightOnlyWhenOptimized) {
    RunRequest request{.target = "scratch-reuse", .variant = "one-loop", .backend = Backend::Simulator};
    EXPECT_EQ(analyze(Runner().run(request)).result, Result::Right);
    request.build = Build::AsWritten;
    EXPECT_EQ(analyze(Runner().run(request)).result, Result::Wrong);
}

TEST(FoundingProblems, LuckyFalseFixesGoWrongWhereTheirExplanationsSay) {
    const std::vector<RunRequest> requests{
        {.target = "lost-update", .variant = "sleep", .parameters = {{"threads", 4}}},
        {.target = "lost-update", .variant = "partials-no-barrier", .parameters = {{"threads", 64}}},
        {.target = "block-swap", .variant = "split-init", .deviceModel = "geforce-8500gt"}};
    for (RunRequest request : requests) {
        request.backend = Backend::Simulator;
        EXPECT_EQ(analyze(Runner().run(request)).result, Result::Wrong) << request.variant.value_or("");
    }
}

constexpr std::array kFoundingScenarios{"lost-update", "scratch-reuse", "block-swap"};

TEST(FoundingProblems, ShowAWrongResultAtTheirDefaults) {
    for (const char* id : kFoundingScenarios)
        EXPECT_EQ(analyze(Runner().run({.target = id, .backend = Backend::Simulator})).result, Result::Wrong)
            << id;
}

using GpuFoundingProblems = NeedsGpu<>;

TEST_F(GpuFoundingProblems, LostUpdateGivesSixOrTwentyTwo) {
    const Trace trace = runInServer({.target = "lost-update", .backend = Backend::Gpu});
    EXPECT_THAT(finalValues(trace, "sum"), ElementsAre(AnyOf(6, 22)));
    EXPECT_EQ(trace.plainRuns, (PlainRuns{kDefaultPlainRuns, kDefaultPlainRuns}));
}

TEST_F(GpuFoundingProblems, SleepingGivesTwentyEightAndStillRaces) {
    const Trace trace = runInServer({.target = "lost-update", .variant = "sleep", .backend = Backend::Gpu});
    std::cout << "sleep: " << plainRunsSummary(trace.plainRuns) << '\n';
    EXPECT_THAT(finalValues(trace, "sum"), ElementsAre(28));
    EXPECT_THAT(kindsFoundBy(analyze(trace)), ElementsAre("race"));
}

TEST_F(GpuFoundingProblems, ScratchReuseIsRightWithTenBlocksAndWrongWithTwoHundred) {
    for (const auto& [blocks, result] : {std::pair{10, Result::Right}, std::pair{200, Result::Wrong}}) {
        const Trace trace = runInServer(
            {.target = "scratch-reuse", .parameters = {{"blocks", blocks}}, .backend = Backend::Gpu});
        const Analysis analysis = analyze(trace);
        std::cout << blocks << " blocks: " << resultSummary(analysis) << "; "
                  << plainRunsSummary(trace.plainRuns) << '\n';
        EXPECT_EQ(analysis.result, result) << blocks;
        EXPECT_THAT(kindsFoundBy(analysis), ElementsAre("race"));
    }
}

TEST_F(GpuFoundingProblems, TheLoggedRunIsWrongInAtLeast95Of100) {
    for (const char* id : kFoundingScenarios) {
        int wrong = 0;
        for (std::uint64_t seed = 1; seed <= 100; ++seed) {
            const Trace trace =
                runInServer({.target = id, .backend = Backend::Gpu, .seed = seed, .repeat = 0});
            const auto isWrong = [](const Buffer& buffer) { return buffer.countWrong(buffer.after) > 0; };
            wrong += std::ranges::any_of(trace.buffers, isWrong) ? 1 : 0;
        }
        std::cout << id << ": wrong in " << wrong << " of 100 logged runs\n";
        EXPECT_GE(wrong, 95) << id;
    }
}

} // namespace
} // namespace blockscope
