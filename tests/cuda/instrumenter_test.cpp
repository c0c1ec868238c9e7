// The log that the instrumented PTX writes, against the simulator's own trace of the plain kernel.
#include "gpu/scenario/scenario_ptx.h"
#include "gpu/scenario/scenario_run.h"
#include "tests/cuda/instrumented_simulator.h"
#include "tests/device/test_kernel.h"
#include "tests/harness/run_facts.h"

namespace blockscope {
namespace {

/// Thread by thread, without what depends on the schedule: time, SM, the grouping into requests, and the
/// values if the kernel races or uses atomics.
std::vector<Event> comparable(const Trace& trace, bool withValues) {
    std::vector<Event> events = trace.events;
    for (Event& event : events) {
        event.time = event.sm = 0;
        event.flags &= ~(kStartsRequest | kResumesRequest);
        if (!withValues && event.isAccess())
            event.value = event.value2 = 0;
    }
    for (const Launch& launch : trace.launches)
        std::ranges::stable_sort(std::span(events).subspan(launch.firstEvent, launch.eventCount), {},
                                 &Event::thread);
    return events;
}

void expectSameLog(const Trace& logged, const Trace& simulated, bool withValues) {
    const std::vector<Event> got = comparable(logged, withValues);
    const std::vector<Event> wanted = comparable(simulated, withValues);
    ASSERT_EQ(got.size(), wanted.size());
    const auto [ours, theirs] = std::ranges::mismatch(got, wanted);
    ASSERT_TRUE(ours == got.end()) << "at " << simulated.siteOf(*theirs).instruction << ", line "
                                   << simulated.siteOf(*theirs).position.line << "\n"
                                   << testing::PrintToString(*ours) << "\n"
                                   << testing::PrintToString(*theirs);
    EXPECT_TRUE(!withValues || logged.buffers == simulated.buffers);
}

/// The simulator does not see that an instrumented lane spins, so a lane that waits for its neighbour goes
/// round thousands of times. The blocks of that variant are all alike, and two do as well as ten.
std::map<std::string, std::int64_t> smallerProblemFor(const Variant& variant) {
    if (variant.id == "same-warp")
        return {{"reactions", 60}};
    return {};
}

class InstrumentedScenario : public testing::TestWithParam<std::shared_ptr<const Scenario>> {};

TEST_P(InstrumentedScenario, LogsWhatTheSimulatorLogs) {
    const Scenario& scenario = *GetParam();
    DeviceInfo model = loadDeviceModel("classroom");
    // Instrumented code is a hundred times longer, and scenarios that fill the device follow its size.
    model.smCount = 2;
    const auto instrumented = makeInstrumentedSimulator(model);
    for (const Build build : {Build::Optimized, Build::AsWritten}) {
        for (const Variant& variant : scenario.variants) {
            SCOPED_TRACE(variant.id + " " + std::string(nameOf(build)));
            const Settings settings =
                settingsFor(variant, model, smallerProblemFor(variant), OutOfRange::Clamp);
            const std::string text =
                ptxFor(scenario, build, codeChoiceOf(scenario, variant, settings.values()));
            const ParsedPtx parsed{text, std::make_shared<const ptx::Module>(ptx::parse(text))};
            const ScenarioRun run{scenario, variant, settings, parsed, {.build = build}};
            const Trace simulated = runScenario(run, *makeSimulator(model), {});
            const Analysis analysis = analyze(simulated);
            // The watchdog needs a host that acts while the kernel runs, so hangs are tested on a GPU only.
            if (kindsFoundBy(analysis).contains("hang"))
                continue;
            const Trace logged = runScenario(run, *instrumented, {});
            EXPECT_EQ(kindsFoundBy(analyze(logged)), kindsFoundBy(analysis));
            // How often a thread polls, through an atomic or a plain load, depends on the schedule.
            ScenarioRun lockstep = run;
            lockstep.options.schedule = Schedule::Lockstep;
            if (std::ranges::none_of(simulated.sites, &Site::observes) &&
                runScenario(lockstep, *makeSimulator(model), {}).events.size() == simulated.events.size()) {
                expectSameLog(logged, simulated,
                              analysis.findings.empty() &&
                                  eventsOfKind(simulated, EventKind::Atomic).empty());
            } else if (isCorrect(variant.role)) {
                EXPECT_EQ(analyze(logged).result, Result::Right);
            }
        }
    }
}

INSTANTIATE_TEST_SUITE_P(BuiltIn, InstrumentedScenario, testing::ValuesIn(builtInScenarios()),
                         [](const auto& each) {
                             std::string name = each.param->id;
                             std::ranges::replace(name, '-', '_');
                             return name;
                         });

struct LoggingCase {
    const char* name;
    const char* body;
};

constexpr std::array kLoggingCases{
    LoggingCase{"EveryWidth", "((char*)a)[t] = -t; ((short*)a)[64 + t] = -t; ((double*)b)[t] = t / 3.0; "
                              "((float*)a)[100 + t] = 0.1f;"
                              "__syncthreads(); b[100 + t] = ((signed char*)a)[31 - t] + ((short*)a)[95 - t] "
                              "+ ((double*)b)[31 - t];"},
    LoggingCase{"Vectors", "__shared__ float4 s[32]; s[t] = make_float4(t, 1, 2, 3); ((char4*)b)[t] = "
                           "make_char4(1, -2, 3, t); __syncwarp();"
                           "const float4 v = s[31 - t]; ((double2*)a)[t] = make_double2(v.x + v.y, v.z);"},
    LoggingCase{"EveryAtomic",
                "unsigned* u = (unsigned*)a + t; atomicAdd(u, 5); atomicSub(u, 1); atomicInc(u, 4); "
                "atomicDec(u, 9); atomicDec(u, 3);"
                "atomicOr(u, 12); atomicAnd(u, 6); atomicXor(u, 3); atomicMin(a + t, -t); atomicMax(u, 8); "
                "atomicExch(u, 2);"
                "b[t] = atomicCAS(u, 2, t) + atomicCAS(u, 99, 1); atomicAdd((float*)b + 32 + t, 0.5f);"
                "atomicAdd((float*)b + 160 + t, 1e-40f); atomicAdd((double*)b + 32 + t, 0.25); "
                "atomicMax((long long*)a + 32 + t, 1LL << 40);"
                "atomicCAS((unsigned short*)(b + 200) + t, 0, 9); __shared__ int s[32]; s[t] = 1; "
                "atomicAdd_block(s + t, 2);"},
    LoggingCase{
        "BadAddresses",
        "__shared__ int s[8]; extern __shared__ int more[]; s[t] = 1; more[t - 1] = 2; b[t] = a[240 + t] + "
        "a[-1 - t];"
        "atomicAdd(a + 1000 + t, 1); *(int*)((char*)a + 1 + 8 * t) = 3; *(int*)(size_t)(64 + 4 * t) = 4;"
        "a[threadIdx.x - 1] = 5; b[t - 3000000000LL] = 6;"},
    LoggingCase{
        "PointerToAnySpace",
        "__shared__ int s[32], r[32]; int mine[2]; int* places[] = {s + t, a + t, mine + t % 2, r + t};"
        "int* volatile p = places[t % 4]; *p = t; b[t] = *p;"},
    LoggingCase{"RepeatedPolls", "for (int i = 0; i < 200; ++i) { b[0] == 1 && ((volatile int*)a)[t] == 1 ? "
                                 "__trap() : __threadfence(); atomicAdd(a + 32 + t, 0); }"},
    LoggingCase{
        "BarriersOfEveryKind",
        R"(a[t] = __syncthreads_count(t % 3) + __syncthreads_or(t == 4); asm volatile("bar.sync 3, 32;");
                                          asm volatile("bar.arrive 4, 32;"); if (t < 8) __syncwarp(0xff); if (t == 3) printf("%d\n", t);)"},
};

class InstrumentedKernel : public testing::TestWithParam<LoggingCase> {};

TEST_P(InstrumentedKernel, LogsWhatTheSimulatorLogs) {
    SKIP_WITHOUT_NVRTC();
    for (const Build build : {Build::Optimized, Build::AsWritten}) {
        SCOPED_TRACE(nameOf(build));
        const TestKernel kernel{.body = GetParam().body,
                                .config = {.block = {32}, .dynamicSharedBytes = 64},
                                .options = {.build = build, .jitterNs = 100}};
        const Trace simulated = kernel.simulate();
        ASSERT_EQ(simulated.launches[0].end, LaunchEnd::Finished) << simulated.launches[0].detail;
        for (const bool outlines : {false, true})
            expectSameLog(kernel.run(*makeInstrumentedSimulator(loadDeviceModel("classroom"), outlines)),
                          simulated, true);
    }
}

INSTANTIATE_TEST_SUITE_P(Each, InstrumentedKernel, testing::ValuesIn(kLoggingCases),
                         [](const auto& each) { return each.param.name; });

TEST(InstrumentedTiles, AreLoggedAndCountedAlikeFromFunctionsThatTheyShare) {
    SKIP_WITHOUT_NVRTC();
    const TestKernel kernel{.body = R"(__shared__ __align__(16) int s[256]; int sum = 0, x, y, z, w;
        for (int i = 0; i < 8; ++i) s[32 * i + t] = t * i;
        __syncthreads();
        _Pragma("unroll") for (int i = 0; i < 12; ++i) {
            asm volatile("wmma.load.c.sync.aligned.row.m16n16k16.f16 {%0, %1, %2, %3}, [%4], 16;"
                         : "=r"(x), "=r"(y), "=r"(z), "=r"(w) : "l"(s + 8 * i) : "memory");
            sum = 3 * sum + x + 2 * y + 5 * z + 7 * w;
        }
        a[t] = sum;)",
                            .config = {.block = {32}}};
    const Trace simulated = kernel.simulate();
    const Trace logged = kernel.run(*makeInstrumentedSimulator(loadDeviceModel("classroom"), true));
    expectSameLog(logged, simulated, true);
    EXPECT_EQ(logged.launches[0].counts, simulated.launches[0].counts);
}

TEST(InstrumentedBlocks, TheChosenOnesAreLoggedWholeAndAllAreChecked) {
    SKIP_WITHOUT_NVRTC();
    const TestKernel kernel{.body =
                                "b[t] = 1; __syncthreads(); if (atomicAdd(a, 1) < 0 || t == 100) b[-1] = 1;",
                            .config = {.grid = {2, 2}, .block = {64}},
                            .options = {.loggedBlocks = BlockRange{2, 2}}};
    const DeviceInfo model = loadDeviceModel("classroom");
    for (const auto& device :
         {makeSimulator(model), makeInstrumentedSimulator(model), makeInstrumentedSimulator(model, true)}) {
        const Trace trace = kernel.run(*device);
        EXPECT_EQ(finalValues(trace, "a")[0], 256);
        EXPECT_EQ(std::ranges::count_if(trace.events, &Event::wasSkipped), 2);
        EXPECT_EQ(std::ranges::count_if(trace.events,
                                        [](const Event& event) { return indexOf(event.thread) / 64 == 2; }),
                  64 * 5);
    }
}

using GpuKernel = NeedsGpu<testing::TestWithParam<LoggingCase>>;

TEST_P(GpuKernel, LogsWhatTheSimulatorLogs) {
    SKIP_WITHOUT_NVRTC();
    const auto gpu = openGpu();
    for (const Build build : {Build::Optimized, Build::AsWritten}) {
        SCOPED_TRACE(nameOf(build));
        const TestKernel kernel{.body = GetParam().body,
                                .config = {.block = {32}, .dynamicSharedBytes = 64},
                                .options = {.build = build, .jitterNs = 100}};
        Trace live = kernel.run(*gpu);
        Trace simulated = kernel.simulate();
        // The two devices keep a printf's format at different addresses.
        for (Trace* trace : {&live, &simulated})
            for (Event& event : trace->events)
                event.value = event.kind == EventKind::Print ? 0 : event.value;
        expectSameLog(live, simulated, true);
    }
}

INSTANTIATE_TEST_SUITE_P(GpuEach, GpuKernel, testing::ValuesIn(kLoggingCases),
                         [](const auto& each) { return each.param.name; });

} // namespace
} // namespace blockscope
