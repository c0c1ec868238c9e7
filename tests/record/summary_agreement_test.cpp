// A verdict must not depend on its path: a summarized launch gets the findings of its whole log.
#include "gpu/analysis/analysis.h"
#include "tests/cuda/instrumented_simulator.h"
#include "tests/device/test_kernel.h"
#include "tests/harness/run_facts.h"
#include "tests/record/random_kernel.h"

#include <cstdlib>

namespace blockscope {
namespace {

struct Answer {
    std::set<std::string> findings;
    /// The buffers that have any.
    std::set<std::string> buffers;
    Analysis analysis;
    Trace trace;
};

Answer answerOf(Device& device, const std::shared_ptr<const ptx::Module>& module, const LaunchConfig& config,
                const LaunchOptions& options) {
    Recorder recorder(device, module, options);
    KernelCall call{"k", config};
    for (const std::string name : {"a", "b", "fresh", "out"})
        call.arguments.push_back(bytesOf(recorder.addressOf(recorder.allocate(
            {.name = name, .shape = {RandomKernel::kCells}, .initialized = name != "fresh"}))));
    recorder.runLogged(call);
    Answer answer{.trace = recorder.finish()};
    answer.analysis = analyze(answer.trace, {}, Depth::Findings);
    for (const Finding& finding : answer.analysis.findings) {
        const std::string buffer = finding.buffer ? answer.trace.buffer(*finding.buffer).name : "";
        std::set<std::uint32_t> lines;
        for (const FindingSite& site : finding.sites)
            lines.insert(site.line);
        answer.findings.insert(std::string(nameOf(finding.kind)) + " " +
                               std::string(nameOf(finding.severity)) + " " + buffer + " " +
                               testing::PrintToString(lines));
        answer.buffers.insert(buffer);
    }
    return answer;
}

auto measuresOf(const Analysis& analysis) {
    std::vector<std::array<std::uint64_t, 7>> rows;
    rows.reserve(analysis.measures.size());
    for (const LineMeasure& line : analysis.measures)
        rows.push_back({line.line, line.globalRequests, line.sectors, line.idealSectors, line.sharedRequests,
                        line.passes, line.idealPasses});
    return rows;
}

/// BLOCKSCOPE_SEEDS multiplies their number.
void expectAgreement(Device& device, std::uint64_t firstSeed, std::uint64_t seeds, bool hasFixedRequests) {
    const char* const factor = std::getenv("BLOCKSCOPE_SEEDS");
    seeds *= factor != nullptr ? std::stoull(factor) : 1;
    std::uint64_t clean = 0;
    for (std::uint64_t seed = firstSeed; seed < firstSeed + seeds; ++seed) {
        const RandomKernel kernel(seed);
        LaunchOptions options{.build = seed / 2 % 3 == 0 ? Build::AsWritten : Build::Optimized,
                              .seed = seed,
                              .schedule = static_cast<Schedule>(seed % 5)};
        SCOPED_TRACE("seed " + std::to_string(seed) + ", " + std::to_string(kernel.config.grid.x) + " x " +
                     std::to_string(kernel.config.block.x) + "\n" + kernel.source);
        const auto module = std::make_shared<const ptx::Module>(
            ptx::parse(compileToPtx({"k.cu", kernel.source}, options.build)));
        const Answer logged = answerOf(device, module, kernel.config, options);
        ASSERT_FALSE(logged.trace.hasSummary());
        clean += logged.analysis.verdict == Verdict::Clean ? 1 : 0;

        // The log overflows halfway, so that the launch has to be undone first.
        options.maxEvents = std::min<std::uint64_t>(
            logged.trace.events.size() / 2,
            2 * kernel.config.grid.count() * kernel.config.block.count() + seed % 2 * 200);
        const Answer summarized = answerOf(device, module, kernel.config, options);
        ASSERT_TRUE(summarized.trace.hasSummary());
        ASSERT_EQ(summarized.findings, logged.findings);
        ASSERT_EQ(summarized.analysis.incompleteReasons, logged.analysis.incompleteReasons);
        if (logged.findings.empty()) {
            ASSERT_TRUE(std::ranges::equal(summarized.trace.buffers, logged.trace.buffers, {}, &Buffer::after,
                                           &Buffer::after));
        }
        if (hasFixedRequests && std::ranges::none_of(logged.trace.sites, &Site::observes)) {
            ASSERT_EQ(measuresOf(summarized.analysis), measuresOf(logged.analysis));
            if (logged.findings.empty()) {
                ASSERT_EQ(summarized.analysis.cost, logged.analysis.cost);
            }
        }

        // With too little room for all suspects there are fewer findings, but no false one, and no buffer is
        // missed.
        options.replayEvents = 256;
        const Answer sampled = answerOf(device, module, kernel.config, options);
        ASSERT_EQ(sampled.buffers, logged.buffers);
        ASSERT_EQ(sampled.analysis.verdict, logged.analysis.verdict);
    }
    EXPECT_GT(clean, 0);
    EXPECT_LT(clean, seeds);
}

class SummaryAgreement : public testing::TestWithParam<std::uint64_t> {};

TEST_P(SummaryAgreement, RandomKernelsGetTheFindingsOfTheirWholeLog) {
    SKIP_WITHOUT_NVRTC();
    expectAgreement(*makeSimulator(loadDeviceModel("classroom")), GetParam(), 40, true);
}

INSTANTIATE_TEST_SUITE_P(Seeded, SummaryAgreement, testing::Values(0, 100'000, 100'200));

TEST(SummaryAgreementOfInstrumentedCode, RandomKernelsGetTheFindingsOfTheirWholeLog) {
    SKIP_WITHOUT_NVRTC();
    expectAgreement(*makeInstrumentedSimulator(loadDeviceModel("classroom")), 200'000, 6, false);
}

using GpuSummaryAgreement = NeedsGpu<testing::TestWithParam<std::uint64_t>>;

TEST_P(GpuSummaryAgreement, RandomKernelsGetTheFindingsOfTheirWholeLog) {
    SKIP_WITHOUT_NVRTC();
    expectAgreement(*openGpu(), GetParam(), 30, false);
}

INSTANTIATE_TEST_SUITE_P(GpuSeeded, GpuSummaryAgreement, testing::Values(0, 100'000, 200'000, 300'000));

} // namespace
} // namespace blockscope
