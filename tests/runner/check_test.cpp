#include "gpu/runner/check.h"

namespace blockscope {
namespace {

ReportedFinding foundAt(FindingKind kind, std::uint32_t first, std::uint32_t second,
                        Severity severity = Severity::Error) {
    return {{.kind = kind, .severity = severity, .sites = {{"k.cu", first}, {"k.cu", second}}}, "a"};
}

Outcome runOf(Build build, std::vector<ReportedFinding> findings, Result result = Result::Right) {
    return {.run = {.build = build}, .result = result, .findings = std::move(findings)};
}

TEST(Check, MergesARaceWhicheverLineCameFirstAndKeepsTheWorst) {
    const Check check = mergeRuns(
        {runOf(Build::AsWritten, {foundAt(FindingKind::Race, 3, 5, Severity::Warning)}, Result::Wrong),
         runOf(Build::Optimized, {foundAt(FindingKind::Race, 5, 3)})});
    ASSERT_EQ(check.merged.findings.size(), 1);
    EXPECT_THAT(check.merged.findings[0].runs, testing::ElementsAre(0, 1));
    EXPECT_EQ(check.merged.findings[0].finding.severity, Severity::Error);
    EXPECT_EQ(check.merged.result, Result::Wrong);
}

TEST(Check, AnAccessThatOnlyTheOptimizerMakesIsANote) {
    for (const FindingKind kind :
         {FindingKind::Race, FindingKind::OutOfBounds, FindingKind::UninitializedRead}) {
        const Check check =
            mergeRuns({runOf(Build::AsWritten, {}), runOf(Build::Optimized, {foundAt(kind, 1, 2)})});
        EXPECT_EQ(check.notes.size(), 1);
        EXPECT_EQ(exitStatusOf(check.merged), ExitStatus::Clean);
        EXPECT_THAT(reportText(check), testing::HasSubstr("only in the optimized build"));
    }
}

TEST(Check, AHangOfTheOptimizedBuildIsAFinding) {
    const Check check =
        mergeRuns({runOf(Build::AsWritten, {}), runOf(Build::Optimized, {foundAt(FindingKind::Hang, 1, 1)})});
    EXPECT_EQ(check.merged.verdict, Verdict::Findings);
}

TEST(Check, OnlyACompleteAsWrittenRunCanClearTheSource) {
    Outcome cutShort = runOf(Build::AsWritten, {});
    cutShort.incompleteReasons = {"The log is full."};
    const Outcome racy = runOf(Build::Optimized, {foundAt(FindingKind::Race, 1, 2)});
    EXPECT_EQ(mergeRuns({racy}).merged.verdict, Verdict::Findings);
    EXPECT_EQ(mergeRuns({cutShort, racy}).merged.verdict, Verdict::Findings);
    EXPECT_EQ(exitStatusOf(mergeRuns({cutShort, runOf(Build::Optimized, {})}).merged),
              ExitStatus::Incomplete);
}

TEST(Check, RunsBothBuildsUnderEveryScheduleUnlessTold) {
    Runner runner;
    EXPECT_EQ(runCheck(runner, {.target = "lost-update", .backend = Backend::Simulator}).runs.size(), 10);
    EXPECT_EQ(runCheck(runner, {.target = "lost-update", .schedule = Schedule::Serial}).runs.size(), 2);
    EXPECT_EQ(runCheck(runner, {.target = "lost-update", .deviceModel = "h100", .build = Build::Optimized})
                  .runs.size(),
              5);
}

} // namespace
} // namespace blockscope
