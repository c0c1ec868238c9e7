// What every device must do, checked on the simulator and on a GPU with the same kernels.
#include "gpu/device/scratch.h"
#include "tests/device/test_kernel.h"
#include "tests/harness/refusal.h"
#include "tests/harness/run_facts.h"

#include <gmock/gmock.h>

#include <thread>

namespace blockscope {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr std::string_view kLockedIncrement = R"(
    while (atomicCAS(&a[0], 0, 1) != 0) {}
    __threadfence();
    b[0] += 1;
    __threadfence();
    atomicExch(&a[0], 0);)";

constexpr std::string_view kGridBarrier = R"(
    if (threadIdx.x == 0) {
        atomicAdd(&a[0], 1);
        while (atomicAdd(&a[0], 0) < gridDim.x) {}
    }
    __syncthreads();)";

class DeviceContract : public testing::TestWithParam<std::tuple<Backend, Build>> {
protected:
    void SetUp() override {
        SKIP_WITHOUT_NVRTC();
        if (backend() == Backend::Gpu && !gpuStatus().device)
            GTEST_SKIP() << gpuStatus().problem;
    }

    static Backend backend() { return std::get<Backend>(GetParam()); }

    /// One for all tests of a process, so that each also shows that the last one left it usable.
    static Device& device() {
        static std::map<Backend, Device*> devices;
        Device*& kept = devices[backend()];
        if (kept == nullptr)
            kept = (backend() == Backend::Gpu ? openGpu() : makeSimulator(loadDeviceModel("classroom")))
                       .release();
        return *kept;
    }

    static Trace run(TestKernel kernel, std::uint32_t plainRuns = 0) {
        kernel.options.build = std::get<Build>(GetParam());
        return kernel.run(device(), plainRuns);
    }
};

TEST_P(DeviceContract, LogsEachAccessWithItsThreadValueAndLine) {
    const Trace trace = run(
        {.body =
             "int i = (blockIdx.y * 3 + blockIdx.x) * 10 + threadIdx.y * 5 + threadIdx.x;\na[i] = i + 100;",
         .config = {.grid = {3, 2}, .block = {5, 2}}});
    const std::vector<Event> stores = eventsOfKind(trace, EventKind::Store);
    ASSERT_EQ(stores.size(), 60);
    for (const Event& store : stores) {
        EXPECT_EQ(store.offsetBytes, indexOf(store.thread) * 4);
        EXPECT_EQ(store.value, indexOf(store.thread) + 100);
        EXPECT_EQ(trace.buffer(store.buffer).name, "a");
        EXPECT_EQ(trace.siteOf(store).position.line, 3);
        EXPECT_LT(store.sm, trace.run.smCount);
    }
    EXPECT_EQ(eventsOfKind(trace, EventKind::ThreadStart).size(), 60);
    EXPECT_EQ(eventsOfKind(trace, EventKind::ThreadEnd).size(), 60);
}

TEST_P(DeviceContract, SkipsAndNamesAccessesOutsideTheirBuffer) {
    const Trace trace = run(
        {.body = "b[0] = 7 + a[t + 256];\na[t - 1] = 1;\na[t + 100000000] = 1;\n*(int*)(size_t)(t + 16) = 1;",
         .config = {}},
        3);
    std::vector<std::pair<std::string, std::int64_t>> skipped;
    for (const Event& event : trace.events)
        if ((event.flags & kOutOfBounds) != 0)
            skipped.emplace_back(event.buffer == kNoBuffer ? "none" : trace.buffer(event.buffer).name,
                                 event.buffer == kNoBuffer ? static_cast<std::int64_t>(event.value)
                                                           : event.offsetBytes);
    using testing::Pair;
    EXPECT_THAT(skipped, ElementsAre(Pair("a", 1024), Pair("a", -4), Pair("a", 400000000), Pair("none", 16)));
    EXPECT_EQ(finalValues(trace, "b")[0], 7);
    EXPECT_THAT(finalValues(trace, "a"), Each(0));
    EXPECT_EQ(trace.plainRuns.total, 0);
}

TEST_P(DeviceContract, AnUnsignedIndexBelowZeroNeverLandsInAnotherBuffer) {
    const Trace trace =
        run({.body = "c[t] = d[t] + e[t]; int* volatile row = a + 8; row[threadIdx.x - 1] = 1;",
             .config = {},
             .declarations = "__device__ int c[16], d[16], e[16];"});
    const std::vector<Finding> findings = analyze(trace).findings;
    ASSERT_EQ(findings.size(), 1);
    EXPECT_THAT(findings[0].message, HasSubstr("writes a[4294967303]"));
    EXPECT_THAT(findings[0].advice, HasSubstr("unsigned index"));
}

TEST_P(DeviceContract, ChecksEachOfManyBuffers) {
    TestKernel kernel{.config = {}};
    for (int i = 0; i < 40; ++i) {
        kernel.declarations += "__device__ int v" + std::to_string(i) + "[1];";
        kernel.body += "v" + std::to_string(i) + "[t] = " + std::to_string(i) + ";";
    }
    kernel.body += "v39[t + 1] = 1;";
    const Trace trace = run(kernel);
    for (int i = 0; i < 40; ++i)
        EXPECT_THAT(finalValues(trace, "v" + std::to_string(i)), ElementsAre(i));
    EXPECT_THAT(analyze(trace).findings,
                ElementsAre(testing::Field(&Finding::message, HasSubstr("writes v39[1]"))));
}

TEST_P(DeviceContract, TypesASharedArrayByTheAccessesOfItsOwnWidth) {
    const Trace trace =
        run({.body = "__shared__ int words[32]; words[t] = t; __syncthreads(); a[t] = ((char*)words)[t];"});
    EXPECT_EQ(trace.buffers.back().type, CellType::Int32);
}

TEST_P(DeviceContract, ChargesASharedOverrunToItsOwnArrayAndNotItsNeighbor) {
    const Trace trace = run({.body = "__shared__ int left[32], right[32]; extern __shared__ int more[];\n"
                                     "left[t] = right[t] = t; if (t < 8) more[t] = t; __syncthreads();\n"
                                     "a[t] = left[t + 1] + right[t - 1] + (t < 9 ? more[t] : 0);",
                             .config = {.block = {32}, .dynamicSharedBytes = 32}});
    std::map<std::string, std::int32_t> skipped;
    for (const Event& event : trace.events)
        if (event.wasSkipped())
            skipped[trace.buffer(event.buffer).name] = event.offsetBytes;
    EXPECT_EQ(skipped, (std::map<std::string, std::int32_t>{{"left", 128}, {"right", -4}, {"more", 32}}));
}

TEST_P(DeviceContract, SkipsAMisalignedAccess) {
    const Trace trace = run({.body = "*(long long*)(a + 1 + t) = -1;", .config = {}});
    EXPECT_THAT(kindsFoundBy(analyze(trace)), ElementsAre("misaligned"));
    EXPECT_THAT(finalValues(trace, "a"), Each(0));
}

TEST_P(DeviceContract, RunsCallsStructsSwitchesAndDeviceVariables) {
    const Trace trace = run(
        {.body =
             "Pair p = twice({t, (char)-t}); int local[4] = {0}; local[t % 4] = scale[t % 2];\n"
             "switch (t % 5) { case 0: a[t] = p.x; break; case 1: a[t] = p.c; break; case 2: a[t] = "
             "local[2];\n"
             "break; case 3: a[t] = *pointer; break; default: a[t] = __shfl_sync(__activemask(), t, 4); }",
         .config = {.block = {5}},
         .declarations =
             "struct Pair { int x; char c; }; __constant__ int scale[2] = {30, 40}; __device__ int seven = 7;"
             "__device__ int* pointer = &seven;"
             "__device__ __noinline__ Pair twice(Pair p) { return {2 * p.x + 1, (char)(2 * (signed "
             "char)p.c)}; }"},
        2);
    std::vector<double> values = finalValues(trace, "a");
    values.resize(5);
    EXPECT_THAT(values, ElementsAre(1, -2, 30, 7, 4));
    EXPECT_EQ(trace.plainRuns.total, 2);
}

TEST_P(DeviceContract, CallsThroughPointersAndVirtualFunctions) {
    const Trace trace = run(
        {.body = "Same same; Negated negated; Same* volatile object = t % 2 ? &negated : &same;\n"
                 "a[t] = object->of(t) + table[t / 2](100) + *packed.pointer;",
         .config = {.block = {4}},
         .declarations =
             "struct Same { __device__ virtual int of(int x) { return x; } };"
             "struct Negated : Same { __device__ int of(int x) override { return -x; } };"
             "__device__ int twice(int x) { return 2 * x; } __device__ int thrice(int x) { return 3 * x; }"
             "__device__ int (*table[])(int) = {twice, thrice}; __device__ int tens[] = {10, 20};"
             "__device__ struct __attribute__((packed)) { char c; int* pointer; } packed = {1, tens + 1};"});
    std::vector<double> values = finalValues(trace, "a");
    values.resize(4);
    EXPECT_THAT(values, ElementsAre(220, 219, 322, 317));
    EXPECT_THAT(kindsFoundBy(analyze(trace)), IsEmpty());
}

TEST_P(DeviceContract, TrapsAtACallThroughANullPointer) {
    const Trace trace =
        run({.body = "a[t] = function(t);", .declarations = "__device__ int (*function)(int);"});
    EXPECT_THAT(kindsFoundBy(analyze(trace)), ElementsAre("trap"));
}

// Unoptimized, the toolkit's read-modify-writes pass function pointers.
TEST_P(DeviceContract, RunsTheToolkitsAtomicUpdates) {
    if (compilerStatus().includeFolder.empty())
        GTEST_SKIP() << "the toolkit's headers were not found";
    const Trace trace =
        run({.body = "cuda::atomic_ref<int>(a[0]).fetch_add(2); cuda::atomic_ref<int>(b[0]).fetch_max(t);",
             .declarations = "#include <cuda/atomic>\n"});
    EXPECT_EQ(finalValues(trace, "a")[0], 64);
    EXPECT_EQ(finalValues(trace, "b")[0], 31);
    EXPECT_THAT(kindsFoundBy(analyze(trace)), IsEmpty());
}

TEST_P(DeviceContract, LogsALocksAtomicsInTheirTrueOrder) {
    const Trace trace = run({.body = std::string(kLockedIncrement), .config = {.grid = {16}, .block = {32}}});
    ASSERT_EQ(trace.launches[0].end, LaunchEnd::Finished);
    std::uint64_t lock = 0;
    for (const Event& atomic : eventsOfKind(trace, EventKind::Atomic))
        ASSERT_EQ(atomic.value, std::exchange(lock, atomic.value2));
    EXPECT_EQ(finalValues(trace, "b")[0], 512);
    EXPECT_THAT(kindsFoundBy(analyze(trace)), IsEmpty());
}

TEST_P(DeviceContract, LogsTicketsInTheirTrueOrder) {
    const Trace trace = run(
        {.body = "b[atomicAdd(&a[0], 1)] = 1;", .config = {.grid = {64}, .block = {256}}, .cells = 16384});
    std::uint64_t next = 0;
    for (const Event& atomic : eventsOfKind(trace, EventKind::Atomic))
        ASSERT_EQ(atomic.value, next++);
    EXPECT_THAT(finalValues(trace, "b"), Each(1));
}

TEST_P(DeviceContract, ProvesASpinToBeAHangAndFoldsItsPolls) {
    const TestKernel kernel{
        .body =
            "int spins = 0; if (t == 0) while (*(volatile int*)a == 0 && *(volatile int*)b == 0) ++spins;\n"
            "__syncthreads();\na[1 + t] = 1 + spins;",
        .config = {.block = {64}}};
    std::ignore = run(kernel);
    const auto begin = std::chrono::steady_clock::now();
    const Trace trace = run(kernel, 3);
    EXPECT_LT(std::chrono::steady_clock::now() - begin, std::chrono::seconds(2));
    EXPECT_EQ(trace.launches[0].end, LaunchEnd::Hung);
    EXPECT_LE(eventsOfKind(trace, EventKind::Load).size(), 4);
    EXPECT_THAT(finalValues(trace, "a"), Each(0));
    EXPECT_EQ(trace.plainRuns.total, 0);
    EXPECT_FALSE(device().isLost());
}

TEST_P(DeviceContract, CallsALongLoopATimeOutAndNeverAHang) {
    for (const char* loop :
         {"for (unsigned long long i = 0; i < 1ULL << 60 && *(volatile int*)a == 0; ++i) {}",
          "for (long long i = 0; i < 1LL << 60; ++i) for (int j = 0; j < 60 + b[0]; ++j) if (*(volatile "
          "int*)a) return;",
          "const long long end = clock64() + (1LL << 50); while (clock64() < end) {}",
          "volatile long long n[2] = {0, 0}; while (++n[t % 2] > 0) {}"}) {
        TestKernel kernel{.body = loop};
        kernel.options.timeout = std::chrono::milliseconds(backend() == Backend::Gpu ? 700 : 200);
        const Trace trace = run(kernel);
        EXPECT_EQ(trace.launches[0].end, LaunchEnd::TimedOut) << loop;
        EXPECT_EQ(analyze(trace).verdict, Verdict::Incomplete) << loop;
    }
}

TEST_P(DeviceContract, AGridBarrierHangsExactlyWhenItsBlocksCannotAllBeResident) {
    for (const std::uint32_t threads : {1024, 160}) {
        TestKernel kernel{.body = std::string(kGridBarrier), .config = {.block = {threads}}};
        kernel.config.grid.x = run(kernel).launches[0].residentBlocks;
        const Trace fits = run(kernel, 1);
        EXPECT_EQ(fits.launches[0].end, LaunchEnd::Finished) << kernel.config.grid.x;
        EXPECT_EQ(fits.plainRuns.total, 1);
        ++kernel.config.grid.x;
        const Trace tooMany = run(kernel);
        EXPECT_EQ(tooMany.launches[0].end, LaunchEnd::Hung) << kernel.config.grid.x;
        EXPECT_EQ(eventsOfKind(tooMany, EventKind::ThreadStart).size(), (kernel.config.grid.x - 1) * threads);
    }
}

TEST_P(DeviceContract, ALoopThatOverflowsTheLogGoesOnToTheTimeLimit) {
    TestKernel kernel{.body = "for (int i = 0; b[0] == 0; ++i) ((volatile int*)a)[t] = i;"};
    kernel.options.maxEvents = 1000;
    kernel.options.timeout = std::chrono::milliseconds(400);
    const Trace trace = run(kernel);
    EXPECT_EQ(trace.launches[0].end, LaunchEnd::TimedOut);
    EXPECT_GT(finalValues(trace, "a")[0], 1000);
    EXPECT_EQ(analyze(trace).verdict, Verdict::Incomplete);
}

TEST_P(DeviceContract, SurvivesAFailedAssertionAndQuotesIt) {
    const Trace trace = run({.body = "assert(t != 5);\n__syncthreads();"});
    EXPECT_EQ(trace.launches[0].end, LaunchEnd::Trapped);
    EXPECT_EQ(trace.launches[0].detail, "t != 5");
    EXPECT_FALSE(device().isLost());
}

TEST_P(DeviceContract, CapturesWhatAKernelPrints) {
    const Trace trace = run(
        {.body = R"(printf("%d|%5.2f|%s|%llx|%c|%-3u|100%%\n", t - 1, 2.5f, "text", 1ULL << 40, 'x', 7u);)",
         .config = {}},
        2);
    EXPECT_EQ(trace.output, "-1| 2.50|text|10000000000|x|7  |100%\n");
    EXPECT_EQ(trace.launches[0].lostPrints, 0);
}

TEST_P(DeviceContract, CountsThePrintsThatOverflowTheBuffer) {
    TestKernel kernel{.body = R"(for (int i = 0; i < 20000; ++i) printf("%d\n", i);)", .config = {}};
    kernel.options.printfBufferBytes = 512 * 1024;
    const Trace trace = run(kernel, 2);
    EXPECT_EQ(trace.launches[0].lostPrints, 20000 - std::ranges::count(trace.output, '\n'));
    EXPECT_EQ(trace.launches[0].excessPrints, 20000 - 2048);
    // How much a GPU loses depends on when its driver empties the buffer.
    EXPECT_TRUE(backend() == Backend::Gpu || trace.launches[0].lostPlainPrints == 20000 - 2048);
    EXPECT_THAT(kindsFoundBy(analyze(trace)), ElementsAre("printf-overflow"));
    kernel.options.printfBufferBytes = 8 * 1024 * 1024;
    EXPECT_THAT(kindsFoundBy(analyze(run(kernel, 2))), IsEmpty());
}

TEST_P(DeviceContract, WarnsOfAnOverflowThatLostNothingByLuck) {
    TestKernel kernel{.body = R"(for (int i = 0; i < 2049; ++i) printf("%d\n", i);)", .config = {}};
    kernel.options.printfBufferBytes = 512 * 1024;
    Trace trace = run(kernel);
    trace.launches[0].lostPrints = 0;
    EXPECT_THAT(analyze(trace).findings, ElementsAre(testing::Field(&Finding::severity, Severity::Warning)));
}

TEST_P(DeviceContract, RefusesALaunchByNamingTheLimit) {
    const auto refusal = [](LaunchConfig config) {
        return run({.body = "a[0] = 1;", .config = config}).launches[0].detail;
    };
    EXPECT_THAT(refusal({.block = {64, 32}}), HasSubstr("2,048 threads"));
    EXPECT_THAT(refusal({.grid = {0}}), HasSubstr("gridDim.x is 0"));
    EXPECT_THAT(refusal({.grid = {1, 70000}}), HasSubstr("65,535"));
    EXPECT_THAT(refusal({.dynamicSharedBytes = 60000}), HasSubstr("cudaFuncSetAttribute"));
    EXPECT_THAT(refusal({.grid = {100000}, .cooperative = true}), HasSubstr("resident"));
    EXPECT_THAT(refusal({.dynamicSharedBytes = 60000, .largeSharedOptIn = true}), IsEmpty());
}

TEST_P(DeviceContract, EndlessRecursionTrapsAtItsCall) {
    const Trace trace = run(
        {.body = "a[0] = f(t, a[1] - 1);",
         .declarations =
             "__device__ int f(int n, int end) { return n == end ? 1 : f(n + 1, end) + f(n + 2, end); }"});
    ASSERT_EQ(trace.launches[0].end, LaunchEnd::Trapped);
    const Site& site = trace.siteOf(eventsOfKind(trace, EventKind::Trap).at(0));
    EXPECT_EQ(site.instruction, "trap.stack_overflow");
    EXPECT_EQ(site.position.line, 1);
}

TEST_P(DeviceContract, ALongQuietRecursionIsNoHangButASpinInsideOneIs) {
    const std::string functions = "__device__ int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }"
                                  "__device__ int wait(int* a, int n) { if (n > 0) return wait(a, n - 1) * "
                                  "wait(a, n - 2); while (atomicAdd(a, 0) == 0) {} return 2; }";
    EXPECT_EQ(
        finalValues(run({.body = "a[0] = fib(27 + t);", .config = {}, .declarations = functions}), "a")[0],
        196418);
    EXPECT_EQ(run({.body = "b[t] = wait(a, t);", .declarations = functions}).launches[0].end,
              LaunchEnd::Hung);
}

TEST_P(DeviceContract, CodeInlinedFromAHeaderCountsAsTheLineThatCallsIt) {
    const Trace trace = run({.body = "const auto block = cooperative_groups::this_thread_block();\na[0] = "
                                     "1;\nblock.sync();\n\nblock.sync();",
                             .config = {},
                             .declarations = "#include <cooperative_groups.h>\n"});
    std::vector<std::pair<std::uint32_t, bool>> sites;
    for (const Event& event : trace.events)
        if (event.kind == EventKind::Store || event.kind == EventKind::Barrier)
            sites.emplace_back(trace.siteOf(event).position.line, trace.siteOf(event).isInHeader);
    using testing::Pair;
    EXPECT_THAT(sites, ElementsAre(Pair(4, false), Pair(5, true), Pair(7, true)));
}

TEST_P(DeviceContract, ASecondFreeTraps) {
    const Trace trace = run({.body = "void* volatile p = malloc(4); free(p);\nfree(p);", .config = {}});
    const Site& site = trace.siteOf(eventsOfKind(trace, EventKind::Trap).at(0));
    EXPECT_EQ(site.instruction, "trap.bad_free");
    EXPECT_EQ(site.position.line, 3);
}

TEST_P(DeviceContract, AQuietLogIsNoHangWhileOtherBlocksWork) {
    const Trace trace = run({.body = "if (blockIdx.x == 0) { while (atomicAdd(a, 0) == 0) {} return; }"
                                     "while (atomicAdd(b, 1) < 1000) __nanosleep(1000000);"
                                     "atomicExch(a, 1);",
                             .config = {.grid = {2}},
                             .options = {.loggedBlocks = BlockRange{0, 0}}});
    EXPECT_EQ(trace.launches[0].end, LaunchEnd::Finished);
}

TEST_P(DeviceContract, FindsAHangInBlocksThatAreNotLogged) {
    const Trace trace = run({.body = "while (atomicAdd(a, 0) == 0) {}",
                             .config = {.grid = {100000}},
                             .options = {.loggedBlocks = BlockRange{99999, 99999}}});
    EXPECT_EQ(trace.launches[0].end, LaunchEnd::Hung);
    EXPECT_EQ(eventsOfKind(trace, EventKind::Stopped).size(), trace.launches[0].residentBlocks);
}

TEST_P(DeviceContract, RefusesWhatItCannotCheckByNameAndLine) {
    EXPECT_THAT(refusalOf([] {
                    run({.body = R"(asm volatile("sured.b.add.1d.u32.trap [%0, {0}], 1;" : : "l"(0ULL));)"});
                }),
                testing::AllOf(HasSubstr("test.cu:2"), HasSubstr("sured")));
}

TEST_P(DeviceContract, ACancelEndsAnEndlessKernel) {
    const TestKernel kernel{.body = "for (long long i = 0; i < 1LL << 60 && *(volatile int*)a == 0; ++i) {}"};
    std::ignore = kernel.compile();
    std::stop_source source;
    const std::jthread canceller([&source] {
        std::this_thread::sleep_for(std::chrono::milliseconds(300));
        source.request_stop();
    });
    EXPECT_THROW(std::ignore = kernel.run(device(), 0, source.get_token()), Cancelled);
    EXPECT_FALSE(device().isLost());
}

// Only the end of its process frees a GPU from this kernel.
TEST_P(DeviceContract, ReadsTheLogOfAKernelThatIsStuckInABarrier) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    const auto runStuck = [] {
        const Trace trace = run(
            {.body =
                 R"(a[t] = 1; if (t < 32) asm volatile("bar.sync 1, 64;"); else asm volatile("bar.sync 2, 64;");)",
             .config = {.block = {64}}});
        const bool isWhole =
            eventsOfKind(trace, EventKind::Barrier).size() == 64 && finalValues(trace, "a")[63] == 1;
        std::_Exit(isWhole && trace.launches[0].end == LaunchEnd::Hung ? 0 : 1);
    };
    EXPECT_EXIT(runStuck(), testing::ExitedWithCode(0), "");
}

TEST_P(DeviceContract, ReadsABitmapWithFewRunsOrMany) {
    for (const std::uint64_t wordsPerRun : {1, 7, 9'999}) {
        std::vector<std::uint64_t> words(100'000);
        for (std::uint64_t i = 0; i < words.size(); ++i)
            words[i] = i / wordsPerRun % 3 * 0x8000'0000'0000'0001;
        const Scratch bitmap(device(), words.size() * sizeof words[0]);
        device().write(bitmap.at(0), std::as_bytes(std::span(words)));
        IndexSet wanted;
        wanted.append(10'001, std::span(words).subspan(10'001, 89'998));
        EXPECT_TRUE(device().readBitmap(bitmap.at(0), {10'001, 99'999}) == wanted) << wordsPerRun;
    }
}

std::string buildName(const testing::TestParamInfo<DeviceContract::ParamType>& info) {
    return std::get<Build>(info.param) == Build::Optimized ? "Optimized" : "AsWritten";
}

const auto kEachBuild = testing::Values(Build::Optimized, Build::AsWritten);
INSTANTIATE_TEST_SUITE_P(Simulator, DeviceContract,
                         testing::Combine(testing::Values(Backend::Simulator), kEachBuild), buildName);
INSTANTIATE_TEST_SUITE_P(Gpu, DeviceContract, testing::Combine(testing::Values(Backend::Gpu), kEachBuild),
                         buildName);

} // namespace
} // namespace blockscope
