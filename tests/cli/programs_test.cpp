#include "gpu/platform/child_process.h"
#include "tests/cli/program_files.h"
#include "tests/harness/run_facts.h"

// The correct programs of tests/programs, against what they print when built with plain nvcc.

namespace blockscope {
namespace {

std::vector<std::string> programNames() {
    return filesEndingIn(testFolder("programs"), ".cu");
}

/// Empty if the program has no such file.
std::string companionFile(const std::string& name, const std::string& extension) {
    const std::filesystem::path path = testFolder("programs") / (name + extension);
    return std::filesystem::exists(path) ? readWholeFile(path) : "";
}

/// Sources and flags, which nvcc and Blockscope take alike, and then perhaps `--` and arguments.
std::vector<std::string> commandWordsOf(const std::string& name) {
    std::istringstream words(name + ".cu " + companionFile(name, ".command"));
    return {std::istream_iterator<std::string>(words), {}};
}

std::string outputWithPlainNvcc(const std::string& name) {
    const TemporaryFolder folder;
    const std::vector<std::string> words = commandWordsOf(name);
    const auto dashes = std::ranges::find(words, "--");
    Command compile{{nvccStatus().path, "-o", folder.pathOf("plain")}, testFolder("programs")};
    compile.words.insert(compile.words.end(), words.begin(), dashes);
    if (const CommandResult result = runToEnd(compile); !result.succeeded)
        throw std::runtime_error(result.output);

    Command run{
        {"sh", "-c", R"(exec timeout 60 "$@" < "$0")", folder.pathOf("input"), folder.pathOf("plain")},
        testFolder("programs")};
    if (dashes != words.end())
        run.words.insert(run.words.end(), dashes + 1, words.end());
    folder.write("input", companionFile(name, ".input"));
    const CommandResult result = runToEnd(run);
    EXPECT_TRUE(result.succeeded) << result.output;
    return result.output;
}

void expectCleanWithItsOutput(const std::string& name, std::vector<std::string> arguments) {
    const std::string expected = companionFile(name, ".expected");
    ASSERT_NE(expected, "") << "Record it on a GPU, as tests/programs/README.md says.";
    std::ranges::copy(commandWordsOf(name), std::back_inserter(arguments));
    const CliResult result = runCliIn(testFolder("programs"), arguments, companionFile(name, ".input"));
    const nlohmann::json report = reportIn(result);
    // A program says in a comment if it makes a call fail on purpose.
    const bool failsACall = companionFile(name, ".cu").find("// expect: invalid-call") != std::string::npos;
    EXPECT_EQ(result.status, failsACall ? 1 : 0);
    EXPECT_EQ(report.at("findings").size(), failsACall ? 1 : 0) << report.at("findings");
    for (const nlohmann::json& finding : report.at("findings"))
        EXPECT_EQ(finding.at("kind"), "invalid-call");
    EXPECT_THAT(report.at("incomplete_reasons"), testing::IsEmpty());
    EXPECT_EQ(report.at("stdout").get<std::string>(), expected);
    EXPECT_EQ(report.at("stderr"), "");
    EXPECT_EQ(report.at("build"), "both");
    for (const nlohmann::json& run : report.at("runs"))
        EXPECT_TRUE(run.at("same_stdout") == true && run.at("program_exit") == 0 && run.at("events") > 0)
            << run;
}

TEST(ProgramFiles, AreAtLeastTwenty) {
    EXPECT_GE(programNames().size(), 20);
}

using SimulatedProgram = NeedsNvccToRun<testing::TestWithParam<std::string>>;
using GpuProgram = NeedsNvccToRun<NeedsGpu<testing::TestWithParam<std::string>>>;

TEST_P(SimulatedProgram, IsCleanAndPrintsWhatAGpuDoes) {
    expectCleanWithItsOutput(GetParam(), {"check", "--json", "--backend", "sim"});
}

TEST_P(GpuProgram, IsCleanAndPrintsTheSameWhenLogged) {
    expectCleanWithItsOutput(GetParam(), {"check", "--json", "--backend", "gpu"});
}

TEST_P(GpuProgram, PrintsTheRecordedOutputWithPlainNvcc) {
    const std::string output = outputWithPlainNvcc(GetParam());
    ASSERT_NE(output, "");
    if (const char* folder = std::getenv("BLOCKSCOPE_WRITE_EXPECTED"))
        writeWholeFile(std::filesystem::path(folder) / (GetParam() + ".expected"), output);
    else
        EXPECT_EQ(output, companionFile(GetParam(), ".expected"));
}

INSTANTIATE_TEST_SUITE_P(Programs, SimulatedProgram, testing::ValuesIn(programNames()),
                         [](const auto& each) { return each.param; });
INSTANTIATE_TEST_SUITE_P(GpuPrograms, GpuProgram, testing::ValuesIn(programNames()),
                         [](const auto& each) { return each.param; });

} // namespace
} // namespace blockscope
