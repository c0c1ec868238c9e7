#include "gpu/run/runner.h"
#include "gpu/scenario/scenario_edits.h"
#include "tests/harness/ptx_scenario.h"

#include <gtest/gtest.h>

namespace blockscope {
namespace {

TEST(EditedScenario, KeepsTheExpectedValuesOfItsFileUnlessToldOtherwise) {
    const PtxScenario scenario;
    // The launch and the reference share this kernel.
    std::string text = readWholeFile(scenario.pathOf("kernels.ptx"));
    RunRequest request{.target = scenario.path(),
                       .backend = Backend::Simulator,
                       .edits = {{"kernels.ptx", text + "// more\n"}}};
    Runner runner;
    EXPECT_FALSE(runner.run(request).subject.explanation.starts_with(kExpectedKeptNotice));

    request.edits["kernels.ptx"] = text.replace(text.find("mul.f32"), 3, "add");
    const Trace kept = runner.run(request);
    EXPECT_EQ(analyze(kept).result, Result::Wrong);
    EXPECT_TRUE(kept.subject.explanation.starts_with(kExpectedKeptNotice));
    request.expectsFromEdits = true;
    EXPECT_EQ(analyze(runner.run(request)).result, Result::Right);
}

} // namespace
} // namespace blockscope
