#pragma once

#include "gpu/run/runner.h"
#include "tests/cli/program_files.h"
#include "tests/harness/run_facts.h"

namespace blockscope {

/// Runs programs of tests/runtime on the back end that the test's parameter names.
class ProgramTest : public NeedsNvccToRun<testing::TestWithParam<Backend>> {
protected:
    void SetUp() override {
        NeedsNvccToRun::SetUp();
        if (GetParam() == Backend::Gpu && !gpuStatus().device)
            GTEST_SKIP() << gpuStatus().problem;
    }

    [[nodiscard]] static std::string pathOf(const std::string& name) { return testFolder("runtime") / name; }

    [[nodiscard]] static RunRequest requestFor(const std::string& name,
                                               std::vector<std::string> arguments = {}) {
        return {
            .target = pathOf(name), .backend = GetParam(), .program = {.arguments = std::move(arguments)}};
    }

    Runner runner;
};

} // namespace blockscope

#define BLOCKSCOPE_ON_BOTH_BACK_ENDS(Suite)                                                                  \
    INSTANTIATE_TEST_SUITE_P(Simulated, Suite, testing::Values(Backend::Simulator));                         \
    INSTANTIATE_TEST_SUITE_P(Gpu, Suite, testing::Values(Backend::Gpu))
