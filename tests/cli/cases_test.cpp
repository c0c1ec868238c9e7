#include "tests/cli/program_files.h"
#include "tests/harness/run_facts.h"

// `check` against the labels of tests/cases.

namespace blockscope {
namespace {

std::vector<std::string> caseNames() {
    return filesEndingIn(testFolder("cases"), ".bug.cu");
}

std::string labelOfCase(const std::string& file) {
    constexpr std::string_view kPrefix = "// expect: ";
    const std::string text = readWholeFile(testFolder("cases") / file);
    return text.substr(kPrefix.size(), text.find('\n') - kPrefix.size());
}

CliResult checkCase(const std::string& file, const std::string& backend) {
    return runCliIn(testFolder("cases"), {"check", file, "-std=c++17", "--backend", backend, "--json"});
}

void expectItsLabel(const std::string& name, const std::string& backend) {
    const std::string file = name + ".bug.cu";
    const CliResult result = checkCase(file, backend);
    const nlohmann::json report = reportIn(result);
    EXPECT_EQ(result.status, 1);
    EXPECT_EQ(report.at("backend"), backend);
    std::vector<std::string> kinds;
    for (const nlohmann::json& finding : report.at("findings")) {
        kinds.push_back(finding.at("kind"));
        EXPECT_FALSE(finding.at("sites").empty()) << finding;
        for (const nlohmann::json& site : finding.at("sites"))
            EXPECT_TRUE(site.at("file") == file && site.at("line") > 0) << finding;
    }
    EXPECT_THAT(kinds, testing::Contains(labelOfCase(file))) << report;
}

void expectCleanTwin(const std::string& name, const std::string& backend) {
    const CliResult result = checkCase(name + ".ok.cu", backend);
    const nlohmann::json report = reportIn(result);
    EXPECT_EQ(result.status, 0);
    EXPECT_EQ(report.at("backend"), backend);
    EXPECT_EQ(report.at("verdict"), "clean") << report.at("findings") << report.at("incomplete_reasons");
    EXPECT_THAT("\n" + report.at("stdout").get<std::string>(), testing::EndsWith("\nOK\n"));
    for (const nlohmann::json& run : report.at("runs"))
        EXPECT_TRUE(run.at("same_stdout") == true && run.at("program_exit") == 0 && run.at("events") > 0)
            << run;
}

/// The verdict, and each finding's kind, severity, buffer and lines.
std::set<nlohmann::json> answerOf(const std::string& file, const std::string& backend, const char* build,
                                  const char* maxEvents) {
    const nlohmann::json report =
        reportIn(runCliIn(testFolder("cases"), {"run", file, "-std=c++17", "--backend", backend, "--build",
                                                build, "--max-events", maxEvents, "--json"}));
    std::set<nlohmann::json> answer{report.at("verdict"), report.at("incomplete_reasons")};
    for (const nlohmann::json& finding : report.at("findings")) {
        std::set<int> lines;
        for (const nlohmann::json& site : finding.at("sites"))
            lines.insert(site.at("line").get<int>());
        answer.insert(
            nlohmann::json::array({finding.at("kind"), finding.at("severity"), finding.at("buffer"), lines}));
    }
    return answer;
}

void expectTheSameWhenSummarized(const std::string& name, const std::string& backend) {
    for (const std::string& file : {name + ".bug.cu", name + ".ok.cu"})
        for (const char* build : {"as-written", "optimized"})
            EXPECT_EQ(answerOf(file, backend, build, "1"), answerOf(file, backend, build, "20000000"))
                << file << ", " << build;
}

TEST(CaseFiles, AreLabelledBugsWithTheirTwins) {
    EXPECT_GE(caseNames().size(), 22);
    EXPECT_EQ(filesEndingIn(testFolder("cases"), ".ok.cu"), caseNames());
    for (const std::string& name : caseNames()) {
        EXPECT_TRUE(enumNamed<FindingKind>(labelOfCase(name + ".bug.cu"))) << name;
        EXPECT_EQ(labelOfCase(name + ".ok.cu"), "none");
    }
}

using SimulatedCase = NeedsNvccToRun<testing::TestWithParam<std::string>>;
using GpuCase = NeedsNvccToRun<NeedsGpu<testing::TestWithParam<std::string>>>;

TEST_P(SimulatedCase, GivesItsLabel) {
    expectItsLabel(GetParam(), "sim");
}

TEST_P(SimulatedCase, HasACleanTwin) {
    expectCleanTwin(GetParam(), "sim");
}

TEST_P(SimulatedCase, GetsTheSameFindingsWhenSummarized) {
    expectTheSameWhenSummarized(GetParam(), "sim");
}

TEST_P(GpuCase, GetsTheSameFindingsWhenSummarized) {
    expectTheSameWhenSummarized(GetParam(), "gpu");
}

TEST_P(GpuCase, GivesItsLabel) {
    expectItsLabel(GetParam(), "gpu");
}

TEST_P(GpuCase, HasACleanTwin) {
    expectCleanTwin(GetParam(), "gpu");
}

INSTANTIATE_TEST_SUITE_P(Cases, SimulatedCase, testing::ValuesIn(caseNames()),
                         [](const auto& each) { return each.param; });
INSTANTIATE_TEST_SUITE_P(GpuCases, GpuCase, testing::ValuesIn(caseNames()),
                         [](const auto& each) { return each.param; });

} // namespace
} // namespace blockscope
