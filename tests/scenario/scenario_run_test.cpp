#include "gpu/compile/compiler.h"
#include "gpu/device/device_model.h"
#include "gpu/formats/npy.h"
#include "gpu/ptx/syntax/parser.h"
#include "gpu/run/runner.h"
#include "gpu/scenario/scenario_ptx.h"
#include "gpu/sim/simulator.h"
#include "tests/harness/ptx_scenario.h"
#include "tests/harness/refusal.h"
#include "tests/harness/run_facts.h"

namespace blockscope {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Trace simulateFolder(const TemporaryFolder& folder) {
    return Runner().run({.target = folder.path(), .backend = Backend::Simulator});
}

void useNpyInput(const PtxScenario& folder, const std::string& dtype) {
    const std::array values{1.F, 2.F, 3.F, 4.5F};
    const std::array<std::uint64_t, 2> shape{2, 2};
    folder.write("in.npy", npyHeader(dtype, shape) +
                               std::string(reinterpret_cast<const char*>(values.data()), sizeof values));
    folder.edit("shape = \"threads\"\n\n", "file = \"in.npy\"\n\n");
    folder.edit("[[setup]]", "[[setup]]\nrepeat = 0");
}

TEST(ScenarioRun, SetUpAndReferenceAreNotInTheTrace) {
    const Trace trace = simulateFolder(PtxScenario());
    ASSERT_EQ(trace.launches.size(), 1);
    EXPECT_EQ(trace.buffers[0].before, Bytes(16));
    EXPECT_THAT(finalValues(trace, "out"), ElementsAre(2, 2, 2, 2));
    EXPECT_EQ(analyze(trace).result, Result::Right);
}

TEST(ScenarioRun, PlainRunsEndWithTheirTimeButOneIsAlwaysMade) {
    const auto scenario = loadScenario("lost-update");
    const Variant& variant = scenario->variants.front();
    const DeviceInfo& model = builtInDeviceModels().front();
    const std::string text = ptxFor(*scenario, Build::Optimized);
    const ParsedPtx parsed{text, std::make_shared<const ptx::Module>(ptx::parse(text, "test.ptx"))};
    const auto plainRunsWithin = [&](std::optional<std::chrono::milliseconds> time) {
        const ScenarioRun run{
            *scenario, variant, settingsFor(variant, model, {}, OutOfRange::Reject), parsed, {}, 5, time};
        return runScenario(run, *makeSimulator(model), {}).plainRuns.total;
    };
    EXPECT_EQ(plainRunsWithin(std::nullopt), 5);
    EXPECT_EQ(plainRunsWithin(std::chrono::hours(1)), 5);
    EXPECT_EQ(plainRunsWithin(std::chrono::hours(0)), 1);
}

TEST(ScenarioRun, LoadsAnInputWithItsShapeFromNpy) {
    const PtxScenario folder;
    useNpyInput(folder, "'<f4'");
    const Trace trace = simulateFolder(folder);
    EXPECT_THAT(finalValues(trace, "out"), ElementsAre(2, 4, 6, 9));
    EXPECT_THAT(trace.buffers[1].shape, ElementsAre(2, 2));
}

TEST(ScenarioRun, RefusesAnNpyOfAnotherType) {
    const PtxScenario folder;
    useNpyInput(folder, "'<i4'");
    EXPECT_THAT(refusalOf([&] { simulateFolder(folder); }),
                HasSubstr("in.npy: the array holds '<i4', not '<f4'"));
}

TEST(ScenarioRun, AToleranceMakesANearValueRight) {
    const PtxScenario folder;
    folder.edit("2.0]", "2.001]");
    EXPECT_EQ(analyze(simulateFolder(folder)).result, Result::Wrong);
    folder.edit("check = true", "check = true\ntolerance = 1e-3");
    EXPECT_EQ(analyze(simulateFolder(folder)).result, Result::Right);
}

TEST(ScenarioRun, RepeatsALaunchWithItsIndex) {
    const PtxScenario folder;
    folder.edit("\"in\", 2] }", "\"in\", \"index + 1\"], repeat = 3 }");
    const Trace trace = simulateFolder(folder);
    EXPECT_EQ(trace.launches.size(), 3);
    EXPECT_THAT(finalValues(trace, "out"), testing::Each(3));
}

TEST(ScenarioRun, NamesTheLaunchThatDoesNotFitItsKernel) {
    const std::vector<std::array<const char*, 3>> mistakes{
        {"\"in\", 2] }", "\"in\"] }", "scenario.toml:35: kernel 'scale' takes 3 arguments, not 2"},
        {"\"in\", 2] }", "\"in\", \"in\"] }", "cannot take a buffer as argument 3"},
        {"\"in\", 2] }", "0.5, 2] }", "cannot take a float as argument 2"},
        {"{ kernel = \"scale\"", "{ kernel = \"scales\"", "scenario.toml:35"},
        {"grid = 1, ", "grid = \"-threads\", ", "comes to -4"},
        {"shape = \"threads\"", "shape = [65536, 65536]", "larger than 1 GiB"},
    };
    for (const auto& [from, to, complaint] : mistakes) {
        const PtxScenario folder;
        folder.edit(from, to);
        EXPECT_THAT(refusalOf([&] { simulateFolder(folder); }), HasSubstr(complaint));
    }
}

TEST(ScenarioRun, TracesOnlyTheBuffersOfTheVariantAndShapesSharedOnes) {
    const Trace trace = Runner().run({.target = "scratch-reuse",
                                      .variant = "shared",
                                      .parameters = {{"width", 3}},
                                      .backend = Backend::Simulator});
    EXPECT_FALSE(trace.findBuffer("scratch"));
    ASSERT_EQ(trace.buffers.back().name, "local");
    EXPECT_THAT(trace.buffers.back().shape, ElementsAre(10, 3));
}

TEST(ScenarioRun, SizesGridAndBufferByTheResidentBlocks) {
    const Trace trace = Runner().run({.target = "scratch-reuse",
                                      .variant = "grid-stride",
                                      .parameters = {{"blocks", 50}},
                                      .deviceModel = "geforce-8500gt"});
    EXPECT_EQ(trace.launches.front().config.grid.x, 16);
    EXPECT_EQ(finalValues(trace, "scratch").size(), 16 * 10 * 10);
    EXPECT_EQ(analyze(trace).result, Result::Right);
}

TEST(ScenarioRun, TheReferenceGoesByTheResidencyOfTheKernelUnderStudy) {
    const PtxScenario folder;
    folder.edit("2.0]", "'resident_blocks']");
    folder.edit("\"in\", 2] }", "'in', 'resident_blocks'], shared_bytes = 48000 }");
    const Trace trace = simulateFolder(folder);
    EXPECT_THAT(finalValues(trace, "out"), testing::Each(8));
    EXPECT_EQ(analyze(trace).result, Result::Right);
}

TEST(ScenarioRun, VariablesHaveTheTypesAndShapesThatTheSourceDeclares) {
    if (!compilerStatus().available)
        GTEST_SKIP() << "NVRTC was not found";
    const TemporaryFolder folder;
    folder.write("scenario.toml", "source = 'k.cu'\nbuffer = [{name = 'a', type = 'float32', shape = 9}]\n"
                                  "[[variant]]\nid = 'v'\nrole = 'fix'\n"
                                  "launch = [{kernel = 'k', grid = 1, block = 9, args = ['a']}]");
    folder.write("k.cu",
                 "__constant__ float F[3][3] = {{1, 2, 1}, {2, 4, 2}, {1, 2, 1}};\n"
                 "__global__ void k(float* a) { a[threadIdx.x] = F[threadIdx.x / 3][threadIdx.x % 3]; }");
    const Trace trace = simulateFolder(folder);
    const auto filter = std::ranges::find(trace.buffers, "F", &Buffer::name);
    ASSERT_NE(filter, trace.buffers.end());
    EXPECT_EQ(filter->type, CellType::Float32);
    EXPECT_THAT(filter->shape, ElementsAre(3, 3));
}

TEST(ScenarioRun, CompilesAFoldersSourceAgainWhenItChanges) {
    if (!compilerStatus().available)
        GTEST_SKIP() << "NVRTC was not found";
    const TemporaryFolder folder;
    folder.write("scenario.toml", "source = 'k.cu'\nbuffer = [{name = 'a', type = 'int32', shape = 1}]\n"
                                  "[[variant]]\nid = 'v'\nrole = 'fix'\n"
                                  "launch = [{kernel = 'k', grid = 1, block = 1, args = ['a']}]");
    Runner runner;
    for (const int number : {5, 6}) {
        folder.write("k.cu", "__global__ void k(int* a) { *a = " + std::to_string(number) + "; }");
        const Trace trace = runner.run({.target = folder.path(), .backend = Backend::Simulator});
        EXPECT_THAT(finalValues(trace, "a"), ElementsAre(number));
        EXPECT_EQ(analyze(trace).result, Result::Unchecked);
    }
}

} // namespace
} // namespace blockscope
