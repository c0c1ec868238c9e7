// Every back end must count the same, whether a launch is logged or summarized.
#include "gpu/analysis/cost/read_counts.h"
#include "gpu/cuda/gpu_device.h"
#include "gpu/device/replay.h"
#include "gpu/trace/trace_file.h"
#include "tests/cuda/instrumented_simulator.h"
#include "tests/device/test_kernel.h"

#include <gmock/gmock.h>

namespace blockscope {
namespace {

enum class CountingDevice : std::uint8_t { Simulator, InstrumentedSimulator, Gpu };

class CostCounts : public testing::TestWithParam<std::tuple<CountingDevice, bool>> {
protected:
    void SetUp() override {
        SKIP_WITHOUT_NVRTC();
        const CountingDevice kind = std::get<CountingDevice>(GetParam());
        if (kind == CountingDevice::Gpu && !gpuStatus().device)
            GTEST_SKIP() << gpuStatus().problem;
        const DeviceInfo model = loadDeviceModel("classroom");
        device = kind == CountingDevice::Gpu         ? openGpu()
                 : kind == CountingDevice::Simulator ? makeSimulator(model)
                                                     : makeInstrumentedSimulator(model);
    }

    [[nodiscard]] static bool isSummarized() { return std::get<bool>(GetParam()); }

    void run(TestKernel kernel) {
        kernel.options.maxEvents = isSummarized() ? 1 : kernel.options.maxEvents;
        trace = kernel.run(*device);
        trace.ptx = kernel.ptx();
        ASSERT_EQ(trace.hasSummary(), isSummarized());
        ASSERT_EQ(traceFromBytes(traceToBytes(trace)), trace);
        cost = analyze(trace, {}, Depth::Findings).cost;
        ASSERT_EQ(cost.launches, std::vector{cost.total});
    }

    [[nodiscard]] Cost atLine(std::uint32_t line) const {
        const auto found = std::ranges::find(cost.lines, line, &LineCost::line);
        return found == cost.lines.end() ? Cost() : found->cost;
    }

    /// The masks with which a warp ran a line, in order.
    [[nodiscard]] std::vector<std::uint32_t> lanesAt(std::uint32_t warp, std::uint32_t line) const {
        const LaunchCounts& counts = trace.launches.at(0).counts.value();
        std::vector<std::uint32_t> masks;
        for (const WarpPath& path : counts.paths)
            for (std::size_t step = 0; std::ranges::count(path.warps, warp) > 0 && step < path.lines.size();
                 ++step)
                if (counts.lines[path.lines[step]].line == line)
                    masks.push_back(path.lanes[step]);
        masks.erase(std::unique(masks.begin(), masks.end()), masks.end());
        return masks;
    }

    std::vector<std::uint32_t> readsOf(const BufferCopy& copy) {
        for (const DetailRequest& request : missingReads(trace, copy))
            trace.details.push_back(fetchDetail(trace, request, *device, {}));
        EXPECT_THAT(missingReads(trace, copy), testing::IsEmpty());
        return countReads(traceFromBytes(traceToBytes(trace)), copy);
    }

    std::unique_ptr<Device> device;
    Trace trace;
    RunCost cost;
};

TEST_P(CostCounts, EachKindOfMemoryIsCountedApart) {
    run({.body = "__shared__ int s[128]; s[2 * threadIdx.x] = b[2 * t]; __syncthreads();\n"
                 "int own[4]; for (int i = 0; i < 4; ++i) own[i] = weights[i];\n"
                 "a[t] = own[s[0] & 3];\n"
                 "atomicAdd(a + 200 + t % 32 / 3, 1); __syncthreads(); atomicAdd(s + t % 2 * 32, 1);",
         .config = {.grid = {2}, .block = {64}},
         .declarations = "__constant__ int weights[4];"});
    EXPECT_EQ(atLine(2).global, (Traffic{.bytesRead = 512, .requests = 4, .taken = 32, .ideal = 16}));
    EXPECT_EQ(atLine(2).shared, (Traffic{.bytesWritten = 512, .requests = 4, .taken = 8, .ideal = 4}));
    EXPECT_EQ(atLine(5).global, (Traffic{512, 512, 4, 4 * (3 + 3), 4 * 2}));
    EXPECT_EQ(atLine(5).shared, (Traffic{512, 512, 4, 4 * 32, 4}));
    EXPECT_EQ(cost.total.global, (Traffic{1024, 1024, 12, 72, 40}));
    EXPECT_EQ(cost.total.constant.bytesRead, 128 * 16);
    EXPECT_EQ(cost.total.work.value().localBytesWritten, 128 * 16);
    EXPECT_EQ(cost.total.work.value().localBytesRead, 128 * 4);
    EXPECT_EQ(cost.total.work.value().flops, 0);
}

TEST_P(CostCounts, AnAtomicThatWarpsContendForIsOneRequest) {
    run({.body = "const int slot = atomicAdd(b + t % 32 / 2 * 8 + t / 32 % 2, 1);\n"
                 "__shared__ int s[64]; s[threadIdx.x] = 0; __syncthreads();\n"
                 "if (atomicAdd(s + t % 4, 1) + slot >= 0) a[t] = 1;",
         .config = {.grid = {4}, .block = {64}}});
    EXPECT_EQ(atLine(2).global.requests, 8);
    EXPECT_EQ(atLine(2).global.taken, 8 * 32);
    EXPECT_EQ(atLine(4).shared.requests, 8);
    EXPECT_EQ(atLine(4).shared.taken, 8 * 8);
}

// A summarized launch logs the accesses of its first 8 columns.
TEST_P(CostCounts, LanesThatLogSamplesStayWithTheOthers) {
    run({.body = "if (t % 7 != 0) a[t] = b[t] + b[t + 1] + b[t + 2] + b[t + 3];",
         .config = {.grid = {2}, .block = {64}}});
    EXPECT_EQ(cost.total.global.requests, 4 * 5);
}

TEST_P(CostCounts, FlopsAreThoseOfActiveLanes) {
    run({.body = "float x = __int_as_float(b[t]);\n"
                 "for (int i = 0; i < t % 4 + b[0]; ++i) x = fmaf(x, x, 1);\n"
                 "x = __dmul_rn(x, 1.1);\n"
                 R"(asm("{.reg .pred p; setp.lt.s32 p, %1, 5; @p add.f32 %0, %0, %0;}" : "+f"(x) : "r"(t));)"
                 "\n"
                 R"(asm("fma.rn.f16x2 %0, %1, %1, %1;" : "=r"(a[t]) : "r"(__float_as_int(x)));)",
         .config = {.grid = {3}, .block = {40}}});
    EXPECT_EQ(atLine(3).work.value().flops, 2 * 30 * (0 + 1 + 2 + 3));
    EXPECT_EQ(atLine(4).work.value().doubleFlops, 120);
    EXPECT_EQ(atLine(5).work.value().flops, 5);
    EXPECT_EQ(atLine(6).work.value().halfFlops, 4 * 120);
    EXPECT_EQ(cost.total.work.value().flops, 360 + 120 + 5 + 480);
    EXPECT_EQ(atLine(6).activeLaneShare(), 40.0 / 64);
}

TEST_P(CostCounts, ABranchThatOnlyComputesShowsInSharesAndPaths) {
    run({.body = "float x = b[t];\n"
                 "if (t % 2 == 1) {\n"
                 "for (int i = 0; i <= b[0]; ++i) x = __sinf(x);\n"
                 "}\n"
                 "a[t] = x;",
         .config = {.grid = {35}, .block = {64}},
         .cells = 35 * 64});
    EXPECT_EQ(atLine(2).activeLaneShare(), 1);
    EXPECT_EQ(atLine(4).activeLaneShare(), 0.5);
    EXPECT_THAT(cost.total.activeLaneShare().value(), testing::AllOf(testing::Gt(0.5), testing::Lt(1)));
    for (const std::uint32_t warp : {0, 15, 54, 69}) {
        EXPECT_THAT(lanesAt(warp, 4), testing::ElementsAre(0xaaaaaaaa));
        EXPECT_THAT(lanesAt(warp, 6), testing::ElementsAre(0xffffffff));
    }
}

TEST_P(CostCounts, WarpsAreFollowedAllOverTheGrid) {
    run({.body = "if (blockIdx.x % 32 > 8 && blockIdx.x % 32 < 24 && blockIdx.x / 32 == 5 && t % 2 == 1)\n"
                 "a[t % 32 + blockIdx.x % 32 * 32] = 1;",
         .config = {.grid = {320}, .block = {32}},
         .cells = 1024});
    std::vector<std::uint32_t> followed;
    for (const WarpPath& path : trace.launches[0].counts.value().paths)
        followed.insert(followed.end(), path.warps.begin(), path.warps.end());
    EXPECT_EQ(followed.size(), WarpSample::kRecords);
    EXPECT_TRUE(
        std::ranges::all_of(followed, [](std::uint32_t warp) { return WarpSample(320).follows(warp); }));
    EXPECT_TRUE(std::ranges::any_of(followed, [this](std::uint32_t warp) {
        return std::ranges::count(lanesAt(warp, 3), 0xaaaaaaaa) > 0;
    }));
}

TEST_P(CostCounts, AnInstructionThatIsLoggedInPiecesIsOneRequest) {
    if (std::get<CountingDevice>(GetParam()) == CountingDevice::Gpu)
        GTEST_SKIP() << "The kernel is compiled for sm_75, which has no such instructions.";
    run({.body =
             "long long x, y, z, w;\n"
             R"ptx(asm volatile("ld.global.v4.b64 {%0, %1, %2, %3}, [%4];" : "=l"(x), "=l"(y), "=l"(z), )ptx"
             R"ptx("=l"(w) : "l"(b + 8 * t));)ptx"
             "\n"
             R"ptx(if (t < 3) asm volatile("st.global.v4.b64 [%4], {%0, %1, %2, %3};" :: "l"(x), "l"(y), )ptx"
             R"ptx("l"(z), "l"(w), "l"(a + 16 * t));)ptx"
             "\n"
             R"ptx(asm volatile("red.global.add.v4.f32 [%0], {%1, %1, %1, %1};" :: "l"(a + 128 + 4 * t), )ptx"
             R"ptx("f"(1.0f));)ptx"});
    EXPECT_EQ(atLine(3).global, (Traffic{.bytesRead = 1024, .requests = 1, .taken = 32, .ideal = 32}));
    EXPECT_EQ(atLine(4).global, (Traffic{.bytesWritten = 96, .requests = 1, .taken = 3, .ideal = 3}));
    EXPECT_EQ(atLine(5).global, (Traffic{512, 512, 1, 16, 16}));
}

TEST_P(CostCounts, LanesStayTogetherInALongLoopAfterAnUnevenOne) {
    run({.body = "float x = b[t];\n"
                 "_Pragma(\"unroll 1\") for (int i = 0; i < t; ++i) x = __sinf(x);\n"
                 "_Pragma(\"unroll 1\") for (int i = 0; i < 300; ++i) x = __cosf(x);\n"
                 "a[t] = x;"});
    EXPECT_EQ(atLine(3).work.value().flops, 31 * 32 / 2);
    EXPECT_EQ(atLine(4).work.value().flops, 300 * 32);
    EXPECT_EQ(atLine(4).activeLaneShare(), 1);
    EXPECT_EQ(atLine(5).global.requests, 1);
    EXPECT_TRUE(trace.launches[0].counts.value().paths.at(0).isCut);
}

TEST_P(CostCounts, ReadsAreCountedByCell) {
    run({.body = "__shared__ int s[32]; s[threadIdx.x] = t; __syncthreads();\n"
                 "const int2 pair = ((int2*)b)[4];\n"
                 "a[t] = b[t % 3] + s[threadIdx.x % 2 + blockIdx.x] + pair.x * pair.y;\n"
                 "atomicAdd(b + 10, 1);",
         .config = {.grid = {3}, .block = {32}}});
    const auto starting = [](std::vector<std::uint32_t> counts, std::size_t cells) {
        counts.resize(cells);
        return counts;
    };
    EXPECT_EQ(readsOf({BufferId{1}}), starting({32, 32, 32, 0, 0, 0, 0, 0, 96, 96, 96}, 256));
    EXPECT_EQ(readsOf({BufferId{0}}), starting({}, 256));
    EXPECT_EQ(readsOf({trace.findBuffer("s").value(), 0, BlockId{2}}), starting({0, 0, 16, 16}, 32));
}

TEST_P(CostCounts, ReadsOfARacingLaunchAreCountedToo) {
    run({.body = "a[0] = a[t % 2] + 1;", .config = {.grid = {3}, .block = {32}}, .cells = 3});
    EXPECT_THAT(readsOf({BufferId{0}}), testing::ElementsAre(48, 48, 0));
}

INSTANTIATE_TEST_SUITE_P(Simulated, CostCounts,
                         testing::Combine(testing::Values(CountingDevice::Simulator,
                                                          CountingDevice::InstrumentedSimulator),
                                          testing::Bool()));
INSTANTIATE_TEST_SUITE_P(Gpu, CostCounts,
                         testing::Combine(testing::Values(CountingDevice::Gpu), testing::Bool()));

TEST(Roofline, IsTheLowerOfTheTwoRoofs) {
    const PeakRates peak{.gigaflops = 1000, .doubleGigaflops = 20, .gigabytes = 100};
    const auto boundOf = [&](Work work) {
        const auto roofline =
            rooflineOf({.global = {.bytesRead = 300, .bytesWritten = 100}, .work = work}, peak);
        return roofline ? roofline->boundGigaflops() : 0;
    };
    EXPECT_DOUBLE_EQ(boundOf({.flops = 100}), 25);
    EXPECT_DOUBLE_EQ(boundOf({.flops = 40'000}), 1000);
    EXPECT_DOUBLE_EQ(boundOf({.flops = 40'000, .halfFlops = 40'000}), 2000);
    EXPECT_DOUBLE_EQ(boundOf({.flops = 40'000, .doubleFlops = 20'000}), 40);
    EXPECT_EQ(boundOf({}), 0);
}

} // namespace
} // namespace blockscope
