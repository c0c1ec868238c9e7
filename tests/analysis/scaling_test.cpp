#include "tests/analysis/kernel_run.h"

#include <ctime>

namespace blockscope::proof {
namespace {

/// A kernel whose log grows in step with its grid.
struct Workload {
    const char* name;
    /// The larger of the two that are compared.
    LaunchConfig config;
    Verdict verdict;
    const char* body;
};

void PrintTo(const Workload& load, std::ostream* out) {
    *out << load.name;
}

/// Processor time, which other programs on the machine hardly change.
double secondsPerEvent(const Workload& load, std::uint32_t blocks) {
    KernelRun run{.body = load.body,
                  .config = load.config,
                  .deviceModel = "h100",
                  .options = {.timeout = std::chrono::seconds(200)},
                  .cells = 1 << 16};
    run.config.grid.x = blocks;
    Trace trace = traceOf(run);
    // Who wrote last takes more work to tell on a GPU.
    trace.run.backend = Backend::Gpu;
    const std::clock_t start = std::clock();
    EXPECT_EQ(analyze(trace).verdict, load.verdict);
    const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    std::cout << trace.events.size() << " events took " << seconds << " s\n";
    return seconds / static_cast<double>(trace.events.size());
}

class Scaling : public CompiledKernelTest, public testing::WithParamInterface<Workload> {};

// Quadratic work would cost 16 times as much for each event. Logarithms and caches explain up to about 3.
TEST_P(Scaling, SixteenTimesTheEventsCostAboutTheSameEach) {
    const double small = secondsPerEvent(GetParam(), GetParam().config.grid.x / 16);
    EXPECT_LT(secondsPerEvent(GetParam(), GetParam().config.grid.x), 6 * small);
}

const std::vector<Workload> loads{
    {"MillionThreadsOnOneCounter", {{4096}, {256}}, Verdict::Clean, "atomicAdd(flag, 1);"},
    {"MillionThreadsTakeTickets", {{4096}, {256}}, Verdict::Clean, R"(
        __threadfence();
        if (atomicAdd(flag, 1) == gridDim.x * 256 - 1) { __threadfence(); flag[0] = 0; })"},
    {"MillionLostUpdates", {{4096}, {256}}, Verdict::Findings, "flag[0] += 1;"},
    {"MillionWritesOfOneValue", {{4096}, {256}}, Verdict::Findings, "flag[0] = 1;"},
    {"TicketsAndPlainLoads",
     {{1024}, {256}},
     Verdict::Findings,
     "if (atomicAdd(flag, 1) + flag[0] < 0) data[0] = 1;"},
    {"ContendedLock", {{1024}, {32}}, Verdict::Clean, R"(
        if (t > 0) return;
        for (int i = 0; i < 4; ++i) {
            while (atomicCAS(flag, 0, 1) != 0) {}
            __threadfence(); data[0] += 1; __threadfence();
            atomicExch(flag, 0);
        })"},
    {"AllReadWhatAllAddedTo", {{32}, {1024}}, Verdict::Clean, R"(
        atomicAdd(flag + 1, t);
        __syncthreads();
        if (t == 0) { __threadfence(); atomicAdd(flag, 1); while (ACQUIRE(flag) < gridDim.x) {} }
        __syncthreads();
        data[b * 1024 + t] = flag[1];)"},
    {"TiledProduct", {{128}, {16, 16}}, Verdict::Clean, R"(
        __shared__ int left[16][16], right[16][16];
        int y = threadIdx.y, sum = 0;
        for (int tile = 0; tile < 8; ++tile) {
            left[y][t] = data[(b / 16 * 16 + y) * 128 + tile * 16 + t];
            right[y][t] = flag[(tile * 16 + y) * 256 + b % 16 * 16 + t];
            __syncthreads();
            for (int k = 0; k < 16; ++k) sum += left[y][k] * right[k][t];
            __syncthreads();
        }
        fresh[b * 256 + y * 16 + t] = sum;)"},
};

INSTANTIATE_TEST_SUITE_P(Large, Scaling, testing::ValuesIn(loads),
                         [](const auto& row) { return row.param.name; });

} // namespace
} // namespace blockscope::proof
