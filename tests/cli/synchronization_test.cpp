#include "tests/cli/program_files.h"

#include <gmock/gmock.h>

#include <regex>

// The kernels of tests/synchronization against the labels in their comments.

namespace blockscope {
namespace {

struct LabelledKernel {
    std::string file;
    std::string name;
    /// A kind of finding, or "none".
    std::string label;

    friend void PrintTo(const LabelledKernel& kernel, std::ostream* out) { *out << kernel.name; }
};

std::vector<LabelledKernel> labelledKernels() {
    const std::regex head(R"(__global__ void (\w+).* // (\S+))");
    std::vector<LabelledKernel> kernels;
    for (const std::string& stem : filesEndingIn(testFolder("synchronization"), ".cu")) {
        const std::string text = readWholeFile(testFolder("synchronization") / (stem + ".cu"));
        for (std::sregex_iterator match(text.begin(), text.end(), head); match != std::sregex_iterator();
             ++match)
            kernels.push_back({stem + ".cu", (*match)[1], (*match)[2]});
    }
    return kernels;
}

nlohmann::json reportOnKernel(const LabelledKernel& kernel, std::vector<std::string> arguments) {
    arguments.insert(arguments.end(), {kernel.file, "--json", "--", kernel.name});
    return reportIn(runCliIn(testFolder("synchronization"), std::move(arguments)));
}

void expectLabelInEachRun(const LabelledKernel& kernel, const std::string& backend) {
    for (const std::string build : {"optimized", "as-written"}) {
        for (const std::string maxEvents : {"1000000", "1"}) {
            SCOPED_TRACE(build + ", at most " + maxEvents + " events");
            const nlohmann::json report = reportOnKernel(
                kernel, {"run", "--backend", backend, "--build", build, "--max-events", maxEvents});
            std::set<std::string> kinds;
            for (const nlohmann::json& finding : report.at("findings"))
                kinds.insert(finding.at("kind").get<std::string>());
            EXPECT_TRUE(kernel.label != "none" || report.at("result") != "wrong");
            // Only the optimizer makes a read-only load of `__restrict__`.
            if (kernel.label == "none" || (kernel.name == "restrictAliases" && build == "as-written"))
                EXPECT_EQ(report.at("verdict"), "clean")
                    << report.at("findings") << report.at("incomplete_reasons");
            else
                EXPECT_THAT(kinds, testing::ElementsAre(kernel.label)) << report.at("findings");
        }
    }
}

using SimulatedSynchronization = NeedsNvccToRun<testing::TestWithParam<LabelledKernel>>;
using GpuSynchronization = NeedsNvccToRun<NeedsGpu<testing::TestWithParam<LabelledKernel>>>;

TEST_P(SimulatedSynchronization, HasItsLabelInBothBuildsLoggedAndSummarized) {
    expectLabelInEachRun(GetParam(), "sim");
}

TEST_P(GpuSynchronization, HasItsLabelInBothBuildsLoggedAndSummarized) {
    expectLabelInEachRun(GetParam(), "gpu");
}

INSTANTIATE_TEST_SUITE_P(Kernels, SimulatedSynchronization, testing::ValuesIn(labelledKernels()),
                         [](const auto& each) { return each.param.name; });
INSTANTIATE_TEST_SUITE_P(GpuKernels, GpuSynchronization, testing::ValuesIn(labelledKernels()),
                         [](const auto& each) { return each.param.name; });

using SynchronizationAdvice = NeedsNvccToRun<>;

nlohmann::json firstFindingOfCheck(const std::string& file, const std::string& kernel) {
    return reportOnKernel({file, kernel}, {"check", "--backend", "sim"}).at("findings").at(0);
}

TEST_F(SynchronizationAdvice, NamesTheShuffleAndTheLaneThatAValueCameFrom) {
    const nlohmann::json finding = firstFindingOfCheck("warp_calls.cu", "fromUnnamedLane");
    EXPECT_THAT(finding.at("message").get<std::string>(), testing::HasSubstr("lane 0 reads from lane 31"));
    EXPECT_EQ(finding.at("sites").at(0).at("role"), "shuffle");
}

TEST_F(SynchronizationAdvice, NamesTheLanesThatNeverCome) {
    EXPECT_THAT(firstFindingOfCheck("warp_calls.cu", "othersAtBarrier").at("message").get<std::string>(),
                testing::HasSubstr("lanes 20 to 31"));
}

TEST_F(SynchronizationAdvice, AStaleReadThroughRestrictIsNoMereNote) {
    EXPECT_THAT(firstFindingOfCheck("read_only_loads.cu", "restrictAliases").at("message").get<std::string>(),
                testing::HasSubstr("read-only cache"));
}

TEST_F(SynchronizationAdvice, TriesTheMissingWait) {
    EXPECT_THAT(
        firstFindingOfCheck("async_copies.cu", "ownCellWithoutWait").at("fix").at("text").get<std::string>(),
        testing::HasSubstr("__pipeline_wait_prior(0);"));
}

TEST_F(SynchronizationAdvice, NamesTheFenceThatTheOtherLockOrderNeeds) {
    EXPECT_THAT(firstFindingOfCheck("lock_orders.cu", "writerLacksRelease").at("message").get<std::string>(),
                testing::HasSubstr("no fence on the sending side"));
}

} // namespace
} // namespace blockscope
