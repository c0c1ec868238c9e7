#include "gpu/formats/npy.h"
#include "tests/cli/program_files.h"
#include "tests/harness/ptx_scenario.h"

#include <gmock/gmock.h>

// No output replaces an input of its run.

namespace blockscope {
namespace {

using testing::HasSubstr;

void expectRefusedOutput(const TemporaryFolder& folder, const std::string& input,
                         const std::vector<std::string>& words) {
    const std::string before = readWholeFile(folder.pathOf(input));
    const CliResult result = runCliIn(folder.path(), words);
    EXPECT_EQ(result.status, 2) << testing::PrintToString(words);
    EXPECT_THAT(result.err, HasSubstr("would overwrite")) << testing::PrintToString(words);
    EXPECT_EQ(readWholeFile(folder.pathOf(input)), before);
}

TEST(Outputs, ReplaceNoFileOfAScenarioByAnySpellingOrLink) {
    const PtxScenario scenario;
    scenario.write("in.npy", npyHeader("'<f4'", std::array<std::uint64_t, 1>{4}) + std::string(16, '\x40'));
    scenario.edit("name = \"in\"", "name = \"in\"\nfile = \"in.npy\"");
    std::filesystem::create_directory(scenario.pathOf("sub"));
    std::filesystem::create_symlink("in.npy", scenario.pathOf("soft"));
    std::filesystem::create_hard_link(scenario.pathOf("in.npy"), scenario.pathOf("hard"));
    for (const std::string& name :
         {scenario.pathOf("in.npy"), std::string("sub/../in.npy"), std::string("soft"), std::string("hard")})
        for (const char* option : {"-o", "--csv", "--perfetto"})
            expectRefusedOutput(scenario, "in.npy", {"run", ".", option, name});
    expectRefusedOutput(scenario, "scenario.toml", {"check", ".", "--sarif", "scenario.toml"});
    expectRefusedOutput(scenario, "kernels.ptx", {"check", "scan", ".", "--sarif", "kernels.ptx"});

    for (int again = 0; again < 2; ++again)
        EXPECT_EQ(runCliIn(scenario.path(), {"run", ".", "--backend", "sim", "-o", "saved"}).status, 0);
    expectRefusedOutput(scenario, "saved", {"report", "saved", "--csv", "./saved"});
    EXPECT_THAT(runCliIn(scenario.path(), {"run", ".", "--csv", "x", "--perfetto", "./x"}).err,
                HasSubstr("would both write"));
}

using ProgramOutputs = NeedsNvccToRun<>;

TEST_F(ProgramOutputs, ReplaceNothingThatTheProgramReads) {
    const TemporaryFolder folder;
    folder.write("a.cu", R"(#include <cstdio>
#include "table.txt"
int main(int argc, char**) {
    char name[16];
    sprintf(name, "set%d.csv", argc);
    return fgetc(fopen(name, "r")) + fgetc(fopen("named.csv", "r"));
})");
    for (const char* name : {"data.csv", "table.txt", "set1.csv", "named.csv"})
        folder.write(name, "\n");
    expectRefusedOutput(folder, "data.csv", {"run", "a.cu", "--stdin", "data.csv", "--csv", "data.csv"});
    expectRefusedOutput(folder, "data.csv", {"run", "a.cu", "--csv", "data.csv", "--", "--in=data.csv"});
    for (const char* name : {"table.txt", "named.csv", "set1.csv"})
        expectRefusedOutput(folder, name, {"run", "a.cu", "--backend", "sim", "--csv", name});
    expectRefusedOutput(folder, "set1.csv", {"check", "a.cu", "--backend", "sim", "--sarif", "set1.csv"});
}

} // namespace
} // namespace blockscope
