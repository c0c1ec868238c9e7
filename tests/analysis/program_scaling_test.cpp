#include "tests/analysis/program_sketch.h"

#include <ctime>
#include <gmock/gmock.h>
#include <sys/resource.h>

namespace blockscope::proof {
namespace {

using enum EventKind;

/// A program whose calls grow in step with `rounds`.
struct ProgramLoad {
    const char* name;
    Verdict verdict;
    void (*build)(ProgramSketch& sketch, std::uint32_t rounds);
};

void PrintTo(const ProgramLoad& load, std::ostream* out) {
    *out << load.name;
}

double secondsPerRound(const ProgramLoad& load, std::uint32_t rounds) {
    ProgramSketch sketch;
    load.build(sketch, rounds);
    const std::clock_t start = std::clock();
    EXPECT_EQ(analyze(sketch.trace).verdict, load.verdict);
    const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    std::cout << sketch.trace.launches.size() << " launches and " << sketch.program().transfers.size()
              << " transfers took " << seconds << " s\n";
    return seconds / rounds;
}

class ProgramScaling : public testing::TestWithParam<ProgramLoad> {};

// Quadratic work would cost 16 times as much for each round. Logarithms and caches explain up to about 3.
TEST_P(ProgramScaling, SixteenTimesTheCallsCostAboutTheSameEach) {
    const double small = secondsPerRound(GetParam(), 4000);
    EXPECT_LT(secondsPerRound(GetParam(), 64000), 6 * small);
}

const std::vector<ProgramLoad> programLoads{
    {"NewBufferAndLineEachRound", Verdict::Findings,
     [](ProgramSketch& sketch, std::uint32_t rounds) {
         for (std::uint32_t round = 0; round < rounds; ++round) {
             const BufferId buffer = sketch.allocate("scratch", 2, false);
             sketch.trace.buffers.back().allocatedAt = {"main.cu", 1};
             sketch.copyTo(buffer, 0, 4);
             sketch.launch("step", 0, {{2, Load, buffer, 4}, {3 + round, Store, buffer}});
             sketch.copyFrom(buffer, 0, 4);
         }
     }},
    {"PipelineOnFourStreams", Verdict::Clean,
     [](ProgramSketch& sketch, std::uint32_t rounds) {
         const BufferId buffer = sketch.allocate("data", rounds, false);
         for (std::uint32_t round = 0; round < rounds; ++round) {
             const auto offset = static_cast<std::int32_t>(round * 4);
             sketch.hostLine = 100;
             sketch.copyTo(buffer, offset, 4, round % 4);
             sketch.launch("step", round % 4, {{1, Load, buffer, offset}, {2, Store, buffer, offset}});
             sketch.copyFrom(buffer, offset, 4, round % 4);
         }
     }},
    {"EveryLaunchRacesWithMostOthers", Verdict::Findings,
     [](ProgramSketch& sketch, std::uint32_t rounds) {
         const BufferId buffer = sketch.allocate("data", 2, false);
         for (std::uint32_t round = 0; round < rounds; ++round)
             sketch.launch("step", round % 4, {{1, Load, buffer}, {2, Store, buffer}, {3, Load, buffer, 4}});
     }},
    {"EveryLaunchTakesOneLock", Verdict::Clean,
     [](ProgramSketch& sketch, std::uint32_t rounds) {
         const BufferId buffer = sketch.allocate("data", 2);
         for (std::uint32_t round = 0; round < rounds; ++round)
             sketch.launch("step", round % 4,
                           {{1, Atomic, buffer, 0, 1, Ordering::Acquire},
                            {2, Store, buffer, 4},
                            {3, Store, buffer, 0, 0, Ordering::Release}});
     }},
    {"NewStreamEachRound", Verdict::Clean,
     [](ProgramSketch& sketch, std::uint32_t rounds) {
         const BufferId buffer = sketch.allocate("data", 2);
         for (std::uint32_t round = 0; round < rounds; ++round) {
             sketch.launch("step", round + 1, {{1, Store, buffer}});
             sketch.launch("step", 0, {{1, Store, buffer, 4}});
             sketch.synchronize();
         }
     }},
};

INSTANTIATE_TEST_SUITE_P(Large, ProgramScaling, testing::ValuesIn(programLoads),
                         [](const auto& row) { return row.param.name; });

long pageFaults() {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_minflt;
}

TEST(ProgramMemory, FindingsOfHugeBuffersCostOnlyWhatIsTouched) {
    ProgramSketch sketch;
    for (int round = 0; round < 16; ++round) {
        const BufferId buffer = sketch.allocate("huge", 1 << 28, false);
        sketch.copyTo(buffer, 0, 1 << 29, 1);
        sketch.launch("ends", 2, {{1, Store, buffer}, {2, Load, buffer, (1 << 30) - 4}});
        sketch.copyFrom(buffer, 0, 1 << 30, 3);
    }
    const long faultsBefore = pageFaults();
    const Analysis analysis = analyze(sketch.trace, {}, Depth::Findings);
    EXPECT_LT(pageFaults() - faultsBefore, 1000);
    EXPECT_EQ(analysis.findings.size(), 16 * 4);
    EXPECT_THAT(analysis.cells, testing::IsEmpty());
    EXPECT_THAT(analysis.blocks, testing::IsEmpty());
}

} // namespace
} // namespace blockscope::proof
