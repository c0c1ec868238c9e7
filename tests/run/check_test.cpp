#include "gpu/report/report.h"
#include "gpu/run/check.h"

namespace blockscope {
namespace {

ReportedFinding foundAt(FindingKind kind, std::uint32_t first, std::uint32_t second,
                        Severity severity = Severity::Error) {
    return {
        {.kind = kind, .severity = severity, .sites = {{"k.cu", first}, {"k.cu", second}}}, "a", {}, {{"k"}}};
}

Outcome runOf(Build build, std::vector<ReportedFinding> findings, Result result = Result::Right) {
    return {.run = {.build = build},
            .result = result,
            .findings = std::move(findings),
            .wholeLaunches = {{"k", 1}}};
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
    cutShort.cutoff = Cutoff::Limit;
    cutShort.wholeLaunches.clear();
    const Outcome racy = runOf(Build::Optimized, {foundAt(FindingKind::Race, 1, 2)});
    EXPECT_EQ(mergeRuns({racy}).merged.verdict, Verdict::Findings);
    EXPECT_EQ(mergeRuns({cutShort, racy}).merged.verdict, Verdict::Findings);
    EXPECT_EQ(exitStatusOf(mergeRuns({cutShort, runOf(Build::Optimized, {})}).merged),
              ExitStatus::Incomplete);
}

TEST(Check, AnAsWrittenRunClearsTheLaunchesThatItGotThrough) {
    const Outcome cutShort{.run = {.build = Build::AsWritten},
                           .incompleteReasons = {"The log is full."},
                           .cutoff = Cutoff::Limit,
                           .wholeLaunches = {{"k", 2}}};
    ReportedFinding found = foundAt(FindingKind::Race, 1, 2);
    found.launches = {{"k", 1}};
    EXPECT_EQ(mergeRuns({cutShort, runOf(Build::Optimized, {found})}).merged.verdict, Verdict::Incomplete);
    found.launches = {{"k", 1}, {"k", 2}};
    EXPECT_EQ(mergeRuns({cutShort, runOf(Build::Optimized, {found})}).merged.verdict, Verdict::Findings);
}

TEST(Check, SaysWhenOnlyTheAsWrittenBuildWasCutShort) {
    Outcome asWritten{.run = {.build = Build::AsWritten},
                      .incompleteReasons = {"The log is full."},
                      .cutoff = Cutoff::Limit};
    Outcome optimized = runOf(Build::Optimized, {});
    EXPECT_THAT(mergeRuns({asWritten, optimized}).merged.incompleteReasons,
                testing::ElementsAre("The log is full.", testing::HasSubstr("--build optimized")));
    optimized.cutoff = Cutoff::Limit;
    EXPECT_EQ(mergeRuns({asWritten, optimized}).merged.incompleteReasons.size(), 1);
    EXPECT_EQ(mergeRuns({asWritten}).merged.incompleteReasons.size(), 1);
}

TEST(Check, AMergedRaceAbsorbsThePairsThatOtherRunsShowOfItsLines) {
    const auto raceOf = [](std::vector<FindingSite> sites) {
        return ReportedFinding{{.sites = std::move(sites)}, "a"};
    };
    const ReportedFinding merged = raceOf({{"k.cu", 2}, {"k.cu", 1}, {"k.cu", 3}});
    const Check check =
        mergeRuns({{.findings = {raceOf({{"k.cu", 3}, {"k.cu", 3}}), raceOf({{"k.cu", 3}, {"k.cu", 9}})}},
                   {.findings = {merged}}});
    ASSERT_EQ(check.merged.findings.size(), 2);
    EXPECT_EQ(check.merged.findings[0].finding, merged.finding);
    EXPECT_THAT(check.merged.findings[0].runs, testing::ElementsAre(0, 1));
}

TEST(Check, DoesNotRepeatABuildThatMetALimit) {
    Runner runner;
    std::vector<Build> announced;
    const RunRequest request{.target = "lost-update", .backend = Backend::Simulator};
    const auto runAndCutShort = [&](const RunRequest& each, const std::stop_token&, const ProgressNotice&) {
        Trace trace = runner.run(each);
        trace.launches.back().end = LaunchEnd::Unsupported;
        return trace;
    };
    const Check check = runCheck({runner.deviceFor(request), runAndCutShort}, request, {},
                                 [&](const Trace& run) { announced.push_back(run.run.build); });
    EXPECT_THAT(announced, testing::ElementsAre(Build::AsWritten, Build::Optimized));
    EXPECT_EQ(check.runs.size(), 2);
    EXPECT_EQ(check.skippedRuns, 8);
    EXPECT_THAT(reportText(check), testing::HasSubstr("8 more runs left out"));
}

TEST(Check, ShowsTheOptimizedBuildUnderTheModelsOwnSchedule) {
    Runner runner;
    const Check check = runCheck(runner, {.target = "lost-update", .deviceModel = "geforce-8500gt"});
    EXPECT_EQ(runLabel(check.runs.at(check.shownRun).run), "optimized, lockstep");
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
