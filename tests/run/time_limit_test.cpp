#include "gpu/run/time_limit.h"

#include "gpu/run/check.h"
#include "tests/harness/ptx_scenario.h"

namespace blockscope {
namespace {

using testing::Contains;
using testing::HasSubstr;

TEST(TimeLimit, AProgramHasOneByDefaultAndAScenarioNone) {
    EXPECT_EQ(TimeLimit({.target = "a.cu"}).secondsLeft(), 600);
    EXPECT_EQ(TimeLimit({.target = "lost-update"}).secondsLeft(), std::nullopt);
}

TEST(TimeLimit, StandsStillWhileCompiling) {
    TimeLimit limit({.target = "a.cu", .timeoutSeconds = 5});
    const ProgressNotice report = limit.beginRun();
    report({.stage = RunStage::Compiling});
    EXPECT_EQ(limit.secondsLeft(), 5);
    report({.stage = RunStage::Running});
    while (limit.secondsLeft() == 5) {
    }
    report({.stage = RunStage::Compiling});
    const std::optional<double> left = limit.secondsLeft();
    EXPECT_LT(left, 5);
    EXPECT_EQ(limit.secondsLeft(), left);
}

TEST(TimeLimit, IsForAllTheRunsOfACheckTogether) {
    const PtxScenario folder;
    Runner runner;
    const Check check =
        runCheck(runner, {.target = folder.path(), .backend = Backend::Simulator, .timeoutSeconds = 1e-9});
    EXPECT_EQ(check.runs.size(), 1);
    EXPECT_EQ(check.merged.verdict, Verdict::Incomplete);
    EXPECT_THAT(check.merged.incompleteReasons, Contains(HasSubstr("time limit")));
}

TEST(TimeLimit, AnAnalysisThatIsStoppedIsNeverClean) {
    const Trace trace =
        Runner().run({.target = "lost-update", .variant = "atomic", .backend = Backend::Simulator});
    std::stop_source stop;
    stop.request_stop();
    for (const Depth depth : {Depth::Findings, Depth::Pictures}) {
        const Analysis analysis = analyze(trace, stop.get_token(), depth, OnStop::KeepFindings);
        EXPECT_EQ(analysis.verdict, Verdict::Incomplete);
        EXPECT_THAT(analysis.incompleteReasons,
                    Contains(HasSubstr("analysis was stopped at the time limit")));
        EXPECT_EQ(outcomeOf(trace, analysis).cutoff, Cutoff::Limit);
    }
    EXPECT_THROW(
        std::ignore =
            TimeLimit({.timeoutSeconds = 60}).analyzeInTime(trace, stop.get_token(), Depth::Findings),
        Cancelled);
}

TEST(RunProgress, ACheckNumbersItsRunsAndNamesTheirStages) {
    Runner runner;
    std::vector<std::string> lines;
    std::ignore = runCheck(runner, {.target = "block-swap", .schedule = Schedule::Serial}, {}, {},
                           [&](const RunProgress& progress) {
                               if (progress.stage != RunStage::Launch)
                                   lines.push_back(progressText(progress));
                           });
    EXPECT_THAT(lines, testing::ElementsAre("Compiling", "Run 1 of 2: compiling", "Run 1 of 2: running",
                                            "Run 1 of 2: analysis", "Run 2 of 2: compiling",
                                            "Run 2 of 2: running", "Run 2 of 2: analysis"));
    EXPECT_EQ(progressText({RunStage::Launch, 3, "matmul", 1700, 4096}),
              "Launch 3, matmul, 41% of 4,096 blocks");
}

} // namespace
} // namespace blockscope
