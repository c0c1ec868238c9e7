#include "gpu/scenario/scenario.h"

#include "gpu/scenario/scenario_ptx.h"
#include "tests/harness/ptx_scenario.h"
#include "tests/harness/refusal.h"

namespace blockscope {
namespace {

using testing::HasSubstr;

TEST(BuiltInScenarios, KeepPtxOfTheirPresentSource) {
    ASSERT_FALSE(builtInScenarios().empty());
    for (const auto& scenario : builtInScenarios())
        for (const CodeChoice& choice : everyCodeChoice(*scenario))
            for (const Build build : {Build::Optimized, Build::AsWritten}) {
                ASSERT_TRUE(hasCurrentPtx(*scenario, build, choice))
                    << scenario->id << ": run cmake --build build --target regenerate-ptx";
                EXPECT_THAT(ptxFor(*scenario, build, choice),
                            testing::Not(testing::ContainsRegex("\\.section|\"/")));
            }
}

TEST(BuiltInScenarios, ExplainEveryVariantAndFitTheSourcePane) {
    for (const auto& scenario : builtInScenarios()) {
        SCOPED_TRACE(scenario->id);
        EXPECT_NE(scenario->introduction, "");
        for (const Variant& variant : scenario->variants) {
            EXPECT_THAT(variant.explanation, testing::EndsWith(".")) << variant.id;
            EXPECT_NE(variant.firstBuffer, "") << variant.id;
            const bool declaresNone = std::ranges::all_of(
                variant.declaredFindings, [](const auto& build) { return build.second.empty(); });
            const bool passes = declaresNone || !variant.intendedRaces.empty();
            EXPECT_TRUE(variant.role == Role::Bug || passes == isCorrect(variant.role)) << variant.id;
        }
        std::istringstream lines(scenario->source.text);
        for (std::string line; std::getline(lines, line);)
            EXPECT_LE(line.size(), 64) << line;
    }
}

TEST(Scenario, StoredPtxIsNotUsedOnceTheSourceChanges) {
    Scenario scenario = *builtInScenarios().front();
    scenario.source.text += "\n";
    EXPECT_FALSE(hasCurrentPtx(scenario, Build::Optimized));
}

TEST(Scenario, NamesTheLineAndTheCauseOfEachMistake) {
    const std::vector<std::array<const char*, 3>> mistakes{
        {"min = 1", "min = = 1", "scenario.toml:5: broken TOML"},
        {"source", "sourse", "scenario.toml:1: unknown key 'sourse'\nDid you mean 'source'?"},
        {"default", "defualt", "scenario.toml:7: unknown key 'defualt'"},
        {"check", "Check", "scenario.toml:13: unknown key 'Check'\nDid you mean 'check'?"},
        {"role = \"fix\"", "role = \"fix\"\nlaunches = 1", "scenario.toml:35: unknown key 'launches'"},
        {"{ kernel", "{ kernal", "scenario.toml:35: unknown key 'kernal'"},
        {"max = 64\n", "", "scenario.toml:3: this parameter has no 'max'"},
        {"max = 64", "max = 6.4", "scenario.toml:6: 'max' must be a whole number"},
        {"float32", "float", "scenario.toml:11: unknown type 'float'"},
        {"shape = \"threads\"", "shape = \"thread\"", "scenario.toml:12: unknown name 'thread'"},
        {"[\"in\"]", "[\"inn\"]", "scenario.toml:24: unknown name 'inn'"},
        {"[\"in\"]", "[\"in * 2\"]", "scenario.toml:24: \"in * 2\" computes with a buffer"},
        {"name = \"in\"", "name = \"out\"", "scenario.toml:16: the name 'out' is taken"},
        {"id = \"threads\"", "id = \"sm_count\"", "scenario.toml:4: the name 'sm_count' is taken"},
        {"\"endless\"", "\"double\"", "scenario.toml:38: a second variant"},
        {"[[parameter]]", "[parameter]", "write [[parameter]]"},
        {"[\"out\", \"in\", 2.0]", "[\"in\", \"in\", 2.0]", "no reference kernel"},
        {"kernels.ptx", "../kernels.ptx", "scenario.toml:1: unknown file '../kernels.ptx'"},
        {"source", "format = 2\nnew_key = 1\nsource", "needs format 2"},
        {"source", "show_buffer = \"x\"\nsource", "scenario.toml:1: unknown buffer"},
        {"role = \"bug\"", "role = \"bug\"\nfindings = [\"races\"]", "unknown kind of finding 'races'"},
    };
    for (const auto& [from, to, complaint] : mistakes) {
        const PtxScenario folder;
        folder.edit(from, to);
        EXPECT_THAT(refusalOf([&] { (void)loadScenario(folder.path()); }), HasSubstr(complaint));
    }
}

TEST(Scenario, ReadsFilesAsWindowsSavesThem) {
    const PtxScenario folder;
    std::string toml = "\xEF\xBB\xBF"
                       "title = \"Café\"\r\n";
    for (const char letter : PtxScenario::kToml)
        toml += letter == '\n' ? "\r\n" : std::string(1, letter);
    folder.write("scenario.toml", toml);
    folder.write("explanation.md", "\xEF\xBB\xBF"
                                   "Intro.\r\n\r\n## double\r\n\r\nUses `scale`\r\ntwice.\r\n");
    const auto scenario = loadScenario(folder.pathOf("scenario.toml"));
    EXPECT_EQ(scenario->title, "Café");
    EXPECT_EQ(scenario->introduction, "Intro.");
    EXPECT_EQ(scenario->variant("double").explanation, "Uses scale twice.");
}

TEST(Scenario, RefusesAnExplanationOfNoVariant) {
    const PtxScenario folder;
    folder.write("explanation.md", "Intro.\n## doubel\n");
    EXPECT_THAT(refusalOf([&] { (void)loadScenario(folder.path()); }),
                HasSubstr("explanation.md:2: unknown variant"));
}

TEST(Scenario, DeclaresFindingsPerBuild) {
    const PtxScenario folder;
    folder.edit("role = \"bug\"", "role = \"bug\"\nfindings = { optimized = [\"hang\"], as-written = [] }");
    const auto declared = loadScenario(folder.path())->variant("endless").declaredFindings;
    EXPECT_THAT(declared.at(Build::Optimized), testing::ElementsAre(FindingKind::Hang));
    EXPECT_THAT(declared.at(Build::AsWritten), testing::IsEmpty());
}

TEST(Scenario, DeclaresWhenEachKindOfFindingIsGiven) {
    const auto declaredAt = [](const std::string& when, std::int64_t threads) {
        const PtxScenario folder;
        folder.edit("role = \"bug\"", "role = 'bug'\nfindings = ['race', 'hang']\nfindings_when = " + when);
        const auto scenario = loadScenario(folder.path());
        return scenario->variant("endless").findingsDeclaredAt(Build::Optimized, {{"threads", threads}});
    };
    EXPECT_THAT(declaredAt("'threads > 1'", 1), testing::IsEmpty());
    EXPECT_THAT(declaredAt("{ race = 'threads > 1' }", 1), testing::ElementsAre(FindingKind::Hang));
    EXPECT_THAT(declaredAt("{ race = 'threads > 1' }", 2), testing::SizeIs(2));
}

} // namespace
} // namespace blockscope
