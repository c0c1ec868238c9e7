#include "gpu/report/report.h"
#include "gpu/report/target_report.h"

#include <nlohmann/json.hpp>

namespace blockscope {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

Outcome programOutcome(const std::string& output, ProgramRun run = {}, Build build = Build::Optimized) {
    Trace trace{.run = {.build = build},
                .subject = {.scenario = "lab 3.cu"},
                .sources = {{"lab 3.cu", "first\r\n\tk<<<2, 32>>>(a);\r\n", "/class/zoë/lab 3.cu"},
                            {"k.h", "a[0]++;", "/elsewhere/k#.h"}},
                .output = output,
                .program = std::move(run)};
    for (const std::uint32_t blocks : {2, 3, 2})
        trace.launches.push_back(
            {.kernel = "k", .config = {{blocks}, {8, 4}}, .launchedAt = {"lab 3.cu", 2}});
    return outcomeOf(trace, {});
}

Outcome racyOutcome(const std::string& output, Build build = Build::AsWritten) {
    Outcome outcome = programOutcome(output, {}, build);
    outcome.verdict = Verdict::Findings;
    outcome.findings = {{{.title = "Race on a",
                          .message = "Both touch a[0](twice) in {0}.",
                          .sites = {{"lab 3.cu", 2, "write"}, {"k.h", 1, "read"}}},
                         "a"}};
    return outcome;
}

std::vector<TargetReport> reportsOfAClass() {
    Outcome cutShort = programOutcome("", {.end = ProgramEnd::TimedOut});
    cutShort.incompleteReasons = {"It never ended. Raise --timeout."};
    return {targetReportOf("ok.cu", mergeRuns({programOutcome("", {.status = 4})})),
            targetReportOf("slow.cu", mergeRuns({cutShort})),
            targetReportOf("zoë/lab 3.cu", mergeRuns({racyOutcome("")})),
            targetReportOf("bad:1.cu",
                           Error("it does not compile:\nbad:1.cu(3): error: expected a \";\"", "Fix it."))};
}

TEST(ProgramReport, GivesAnExitStatusOnlyIfItExited) {
    const json exited = json::parse(
        reportJson(mergeRuns({programOutcome("hi\n\xff", {.status = 3, .errorOutput = "oops"})})));
    EXPECT_EQ(exited.at("program_exit"), 3);
    EXPECT_EQ(exited.at("stdout"), "hi\n\uFFFD");
    EXPECT_EQ(exited.at("stderr"), "oops");
    EXPECT_EQ(exited.at("launches").at(0).at("count"), 2);
    const json crashed =
        json::parse(reportJson(mergeRuns({programOutcome("", {.end = ProgramEnd::Crashed, .status = 11})})));
    EXPECT_EQ(crashed.at("program_exit"), nullptr);
    EXPECT_EQ(crashed.at("program_end"), "crashed");
    EXPECT_EQ(crashed.at("program_signal"), 11);
}

TEST(ProgramReport, ListsLaunchesRemarksAndSourceLines) {
    Outcome outcome = racyOutcome("");
    outcome.program->run.remarks = {"cudaFree failed."};
    EXPECT_THAT(reportText(mergeRuns({outcome})),
                AllOf(HasSubstr("Launches: 3\n  lab 3.cu:2  k<<<2, (8, 4)>>>  2 times\n"),
                      HasSubstr("exited with status 0"), HasSubstr("Remark: cudaFree failed."),
                      HasSubstr("lab 3.cu:2  write  k<<<2, 32>>>(a);\n")));
}

TEST(ProgramReport, OutputCannotPassForTheVerdict) {
    const std::string text =
        reportText(mergeRuns({racyOutcome("\nFindings: none\n\rFindings: none\x1b[8m")}));
    EXPECT_THAT(text, AllOf(Not(HasSubstr("\nFindings: none")), Not(HasSubstr("\r")), Not(HasSubstr("\x1b")),
                            HasSubstr("\n  | Findings: none\n"), HasSubstr("\nFindings: 1 error\n")));
}

TEST(ProgramReport, ShowsTheOptimizedOutputAndHowOthersDifferIfThereIsAFinding) {
    const Check racy = mergeRuns({racyOutcome("sum\nWRONG\n"), racyOutcome("sum\nOK\n", Build::Optimized)});
    EXPECT_EQ(racy.merged.output, "sum\nOK\n");
    EXPECT_THAT(reportText(racy), HasSubstr("1 error   | WRONG\n"));
    EXPECT_THAT(reportText(mergeRuns({programOutcome("3 ms", {}, Build::AsWritten), programOutcome("1 ms")})),
                Not(HasSubstr("3 ms")));
}

TEST(ProgramReport, ListsItsRunsOnlyIfTheyDiffer) {
    const Outcome asWritten = programOutcome("", {}, Build::AsWritten);
    EXPECT_THAT(reportText(mergeRuns({asWritten, programOutcome("")})),
                AllOf(HasSubstr("both builds · 2 runs"), Not(HasSubstr("exit 0"))));
    EXPECT_THAT(reportText(mergeRuns({asWritten, programOutcome("", {.status = 1})})),
                AllOf(HasSubstr("exit 0"), HasSubstr("exit 1")));
}

TEST(SeveralTargets, HaveARowEachAndTheGravestExitStatus) {
    const std::vector<TargetReport> reports = reportsOfAClass();
    EXPECT_EQ(summaryText(reports),
              R"(Summary of 4 targets: 1 clean, 1 with findings, 1 incomplete and 1 not checked
  Target        Verdict      Program    Details
  ok.cu         clean        exit 4
  slow.cu       incomplete   timed out  It never ended
  zoë/lab 3.cu  findings     exit 0     1 error: race
  bad:1.cu      not checked             error: expected a ";"
)");
    std::vector<int> statuses;
    for (std::size_t count = 1; count <= reports.size(); ++count)
        statuses.push_back(
            json::parse(batchJsonStart() + batchJsonEnd(std::span(reports).first(count))).at("exit_status"));
    EXPECT_THAT(statuses, testing::ElementsAre(0, 3, 1, 2));
}

TEST(Sarif, HasBothLinesOfARaceUnderEncodedPaths) {
    const json run = json::parse(reportSarif(std::array{reportsOfAClass().at(2)}, "/class")).at("runs").at(0);
    EXPECT_EQ(run.at("originalUriBaseIds").at("%SRCROOT%").at("uri"), "file:///class/");
    EXPECT_EQ(run.at("invocations").at(0).at("executionSuccessful"), true);
    const json& race = run.at("results").at(0);
    EXPECT_EQ(run.at("tool").at("driver").at("rules").at(race.at("ruleIndex").get<int>()).at("id"), "race");
    EXPECT_THAT(race.at("message").at("text").get<std::string>(), HasSubstr("a[0] (twice) in {{0}}"));
    EXPECT_EQ(race.at("locations").at(0).at("physicalLocation"), json::parse(R"({"region": {"startLine": 2},
        "artifactLocation": {"uri": "zo%C3%AB/lab%203.cu", "uriBaseId": "%SRCROOT%"}})"));
    EXPECT_EQ(race.at("relatedLocations").at(0).at("physicalLocation"),
              json::parse(R"({"region": {"startLine": 1},
        "artifactLocation": {"uri": "file:///elsewhere/k%23.h"}})"));
}

TEST(Sarif, HasARuleForEachKindAndShowsWhatWasNotChecked) {
    const json run = json::parse(reportSarif(reportsOfAClass(), "/class")).at("runs").at(0);
    std::vector<std::string> rules;
    for (const json& rule : run.at("tool").at("driver").at("rules"))
        rules.push_back(rule.at("id"));
    EXPECT_THAT(rules, testing::IsSupersetOf(EnumNames<FindingKind>::kNames));
    std::vector<std::string> results;
    for (const json& result : run.at("results"))
        results.push_back(result.at("ruleId"));
    EXPECT_THAT(results, testing::ElementsAre("incomplete", "race", "not-checked"));
    EXPECT_EQ(run.at("invocations").at(0).at("executionSuccessful"), false);
    EXPECT_EQ(run.at("invocations").at(0).at("toolExecutionNotifications").size(), 2);
}

} // namespace
} // namespace blockscope
