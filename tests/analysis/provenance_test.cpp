#include "gpu/analysis/explain/cell_case.h"
#include "gpu/analysis/explain/provenance.h"
#include "gpu/analysis/wording/phrases.h"
#include "tests/analysis/kernel_run.h"

#include <set>

namespace blockscope::proof {
namespace {

using testing::AllOf;
using testing::AnyOf;
using testing::HasSubstr;
using testing::Not;

/// A kernel's run, with questions about its cells. `data` and `flag` are all zeros, so that values tell
/// nothing.
struct Asked {
    explicit Asked(Trace made) : trace(std::move(made)), analysis(analyze(trace)), provenance(trace) {}
    explicit Asked(const std::string& body, Build build = Build::Optimized,
                   LaunchConfig config = {.block = {4}})
        : Asked(traceOf({.body = body, .config = config, .options = {.build = build}})) {}

    [[nodiscard]] BufferCopy copyNamed(const std::string& name) const {
        return {trace.findBuffer(name).value_or(kNoBuffer)};
    }
    [[nodiscard]] CellEvent lastWrite(std::size_t cell) const {
        return {analysis.cells.at(copyNamed("fresh")).cells[cell].writer, cell};
    }
    [[nodiscard]] std::string nameOf(CellEvent access) const {
        return trace.buffer(trace.events[access.event].buffer).name + "[" + std::to_string(access.cell) + "]";
    }
    /// Of `fresh[cell]`, such as "copied data[3]".
    [[nodiscard]] std::string source(std::size_t cell = 1) const {
        constexpr std::array kWords{"unknown", "fresh", "copied", "same-value", "computed", "maybe-computed"};
        const ValueSource found = provenance.sourceOf(lastWrite(cell));
        std::set<std::string> names;
        for (const CellEvent read : found.reads)
            names.insert(nameOf(read));
        std::string text = kWords.at(indexOf(found.how));
        for (const std::string& name : names)
            text += " " + name;
        return text + (found.isPartial && !names.empty() ? " ..." : "");
    }
    [[nodiscard]] SeenWrite seen(std::size_t cell) const {
        return provenance.writeSeenBy(provenance.sourceOf(lastWrite(cell)).reads.at(0));
    }
    [[nodiscard]] CellCase caseOf(std::size_t cell) const {
        return findCellCase(trace, analysis, provenance,
                            {.copy = copyNamed("fresh"),
                             .cell = cell,
                             .access = lastWrite(cell).event,
                             .history = {lastWrite(cell).event},
                             .isWrong = true})
            .value_or(CellCase());
    }

    Trace trace;
    Analysis analysis;
    Provenance provenance;
};

Trace asIfOnGpu(const std::string& body, LaunchConfig config) {
    Trace trace = traceOf({.body = body, .config = config});
    trace.run.backend = Backend::Gpu;
    return trace;
}

struct SourceRow {
    const char* name;
    const char* body;
    /// Of `fresh[1]`.
    const char* source;
};

const std::array kSourceRows{
    SourceRow{"Copy", "fresh[t] = data[t + 8];", "copied data[9]"},
    SourceRow{"EqualValueIsNoCopy", "int x = data[t]; flag[t] = x; fresh[t] = 0;", "fresh"},
    SourceRow{"NotTheLatestLoad", "int x = data[t], y = data[t + 8]; flag[t] = y; fresh[t] = x;",
              "copied data[1]"},
    SourceRow{"AnIndexIsNoSource", "fresh[t] = data[flag[t] + 5];", "copied data[5]"},
    SourceRow{"Sum", "fresh[t] = data[t] + flag[t + 1];", "computed data[1] flag[2]"},
    SourceRow{"Loop", "int s = 0; for (int i = 0; i < t + 2; i++) s += data[i]; fresh[t] = s;",
              "computed data[0] data[1] data[2]"},
    SourceRow{"RoundBefore",
              "int last = 0;\n_Pragma(\"unroll 1\") for (int i = 0; i < blockDim.x; i++) {\n"
              "int now = data[i + 20]; if (t == 0) fresh[i] = last; flag[t] = now; last = now; }",
              "copied data[20]"},
    SourceRow{"BranchThatTheLogShows", "int x; if (t % 2) x = data[t]; else x = flag[t + 9]; fresh[t] = x;",
              "copied data[1]"},
    SourceRow{"BranchThatItDoesNot", "int x = data[t]; flag[t] = x; fresh[t] = t % 2 ? 0 : x;",
              "same-value data[1]"},
    SourceRow{"Vector", "((int4*)fresh)[t] = ((int4*)data)[t + 2];", "copied data[9]"},
    SourceRow{"ThroughCallAndLocalMemory",
              "struct P { int a, b; }; auto swap = [](P& p) { int k = p.a; p.a = p.b; p.b = k; };\n"
              "P p{data[t], data[t + 8]}; swap(p); fresh[t] = p.a; flag[t] = p.b;",
              "copied data[9]"},
    SourceRow{"OtherLane", "fresh[t] = __shfl_xor_sync(15, data[t], 1);", "unknown"},
    SourceRow{"OwnAndOtherLane", "int x = data[t]; fresh[t] = x + __shfl_xor_sync(15, x, 1);",
              "computed data[1] ..."},
    SourceRow{"Atomic", "atomicAdd(fresh + t, data[t] + 1);", "computed data[1] fresh[1]"},
    SourceRow{"ResultOfAtomic", "fresh[t] = atomicAdd(flag + t, 1);", "copied flag[1]"},
};

class ValueSourceTest : public CompiledKernelTest, public testing::WithParamInterface<SourceRow> {};

TEST_P(ValueSourceTest, FollowsTheCodeInBothBuilds) {
    for (const Build build : {Build::Optimized, Build::AsWritten})
        EXPECT_EQ(Asked(GetParam().body, build).source(), GetParam().source) << nameOf(build);
}

INSTANTIATE_TEST_SUITE_P(Kernels, ValueSourceTest, testing::ValuesIn(kSourceRows),
                         [](const auto& row) { return row.param.name; });

using ProvenanceTest = CompiledKernelTest;

TEST_F(ProvenanceTest, ALocalArrayWithARunningIndexProvesNoCopy) {
    const Asked asked("data[t] = 10 + t; __syncthreads(); int own[4];\n"
                      "for (int i = 0; i < blockDim.x; i++) own[i] = data[i];\nfresh[t] = own[3 - t];",
                      Build::AsWritten);
    EXPECT_EQ(asked.source(), "same-value data[2]");
}

TEST_F(ProvenanceTest, WithoutPtxNothingIsClaimed) {
    Trace trace = traceOf({.body = "fresh[t] = data[t];"});
    trace.ptx = ".version nonsense";
    EXPECT_EQ(Asked(trace).source(), "unknown");
}

TEST_F(ProvenanceTest, TheOriginLiesBehindSharedMemory) {
    const Asked asked("__shared__ int s[4]; s[t] = data[t + 8]; __syncthreads(); fresh[t] = s[3 - t];");
    const std::vector<Hop> trail = asked.provenance.trailOf(asked.lastWrite(1));
    ASSERT_EQ(trail.size(), 2U);
    EXPECT_EQ(asked.nameOf(trail[0].read), "s[2]");
    EXPECT_EQ(threadPhrase(asked.trace, trail[0].seen.write), "thread 2 of block 0");
    const Hop origin = asked.provenance.originOf(asked.lastWrite(1)).value_or(Hop());
    EXPECT_EQ(asked.nameOf(origin.read), "data[10]");
    EXPECT_EQ(origin.seen.kind, SeenWrite::Kind::Initial);
}

TEST_F(ProvenanceTest, AValueReadOnceAndWrittenOftenIsFoundEachTime) {
    constexpr std::size_t kWrites = 200'000;
    const Asked asked(traceOf({.body = "int x = data[7]; for (int i = 0; i < 200000; i++) fresh[i] = x;",
                               .config = {.block = {1}},
                               .cells = kWrites}));
    std::size_t found = 0;
    for (std::size_t cell = 0; cell < kWrites; ++cell)
        found += asked.provenance.sourceOf(asked.lastWrite(cell)).reads.at(0).cell == 7 ? 1 : 0;
    EXPECT_EQ(found, kWrites);
}

TEST_F(ProvenanceTest, OnAGpuEqualValuesLeaveTheWriterOpen) {
    const std::string body = "data[0] = 5; __syncthreads(); fresh[t] = data[0];";
    EXPECT_EQ(Asked(body).seen(1).kind, SeenWrite::Kind::Write);
    const SeenWrite seen = Asked(asIfOnGpu(body, {.block = {4}})).seen(1);
    EXPECT_EQ(seen.kind, SeenWrite::Kind::OneOf);
    EXPECT_EQ(seen.candidates, 4U);
    EXPECT_TRUE(seen.isOneBlock);
}

TEST_F(ProvenanceTest, OnAGpuBarriersRuleOutEarlierAndLaterWrites) {
    const Asked asked(asIfOnGpu("volatile int* v = data; if (t == 0) *v = 0; __syncthreads();\n"
                                "if (t == 2) *v = 0; __syncthreads();\n"
                                "fresh[t] = *v; __syncthreads(); if (t == 3) *v = 0;",
                                {.block = {4}}));
    ASSERT_EQ(asked.seen(1).kind, SeenWrite::Kind::Write);
    EXPECT_EQ(threadPhrase(asked.trace, asked.seen(1).write), "thread 2 of block 0");
}

TEST_F(ProvenanceTest, OnAGpuTheLogsOrderProvesNothing) {
    const Asked asked(asIfOnGpu("if (b == 0) fresh[1] = data[0]; else data[0] = 0;", {.grid = {2}}));
    EXPECT_EQ(asked.seen(1).kind, SeenWrite::Kind::OneOf);
    EXPECT_EQ(asked.seen(1).candidates, 2U);
    EXPECT_FALSE(asked.seen(1).isOneBlock);
}

using CellCaseTest = CompiledKernelTest;

TEST_F(CellCaseTest, EachCellGetsThePairThatItsValueCameThrough) {
    const Asked asked("__shared__ int s[64]; s[t] = t + 1;\nfresh[t] = s[63 - t];", Build::Optimized,
                      {.block = {64}});
    for (const std::size_t cell : {3, 40}) {
        const CellCase found = asked.caseOf(cell);
        EXPECT_EQ(found.cell, 63 - cell);
        ASSERT_EQ(found.finding.example.size(), 2U);
        for (const EventIndex event : found.finding.example)
            EXPECT_EQ(asked.trace.events[event].offsetBytes, 4 * (63 - cell));
        EXPECT_THAT(found.finding.message, HasSubstr("s[" + std::to_string(63 - cell) + "]"));
        EXPECT_THAT(found.brief, AllOf(HasSubstr("the read at line 2"), HasSubstr("the write at line 1")));
        EXPECT_EQ(found.group, 0U);
    }
}

TEST_F(CellCaseTest, ARaceElsewhereIsNotBlamed) {
    const Asked asked("flag[0] = t; fresh[t] = data[t];");
    ASSERT_FALSE(asked.analysis.findings.empty());
    EXPECT_TRUE(asked.caseOf(1).finding.example.empty());
}

TEST_F(CellCaseTest, GarbageIsTracedToItsRead) {
    const CellCase found = Asked("fresh[t] = data[t] + fresh[t + 100];").caseOf(2);
    EXPECT_EQ(found.finding.kind, FindingKind::UninitializedRead);
    EXPECT_THAT(found.finding.message, HasSubstr("Thread 2 of block 0 reads fresh[102]"));
}

TEST_F(CellCaseTest, ACompareAndSwapLoopIsNotToldToUseABarrier) {
    const Asked asked("int old = *data, guess; flag[t] = old;\n"
                      "do { guess = old; old = atomicCAS(data, guess, guess + 1); } while (old != guess);",
                      Build::Optimized, {.block = {64}});
    ASSERT_EQ(asked.analysis.findings.size(), 1U);
    const Finding& race = asked.analysis.findings.front();
    EXPECT_EQ(race.severity, Severity::Warning);
    EXPECT_THAT(race.advice, HasSubstr("read the guess atomically"));
    EXPECT_THAT(race.advice + race.message, Not(AnyOf(HasSubstr("__syncthreads"), HasSubstr("barrier"))));
}

} // namespace
} // namespace blockscope::proof
