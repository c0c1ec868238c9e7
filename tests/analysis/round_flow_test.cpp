#include "gpu/analysis/explain/round_flow.h"
#include "tests/analysis/kernel_run.h"

namespace blockscope::proof {
namespace {

using testing::ElementsAre;

class RoundFlows : public CompiledKernelTest {
protected:
    void run(const std::string& body, LaunchConfig config, LaunchOptions options = {}) {
        trace = traceOf({.body = body, .config = config, .options = std::move(options)});
        find({0, BlockId{}});
    }

    void find(const FlowScope& scope) {
        flow = findRoundFlow(trace, analyze(trace), Provenance(trace), scope);
    }

    /// A row is its buffer's name, after a `|` for each barrier, and "column=value<sources' columns" for each
    /// value. An `x` follows a racing source, and an `X` one of another round.
    [[nodiscard]] std::vector<std::string> rows() const {
        std::vector<std::string> texts;
        texts.reserve(flow.rows.size());
        for (const RoundFlow::Row& row : flow.rows)
            texts.push_back(std::string(row.barriers, '|') +
                            trace.buffer(flow.arrays[row.array].copy.buffer).name);
        for (std::uint32_t index = 0; index < flow.values.size(); ++index) {
            const RoundFlow::Value& value = flow.values[index];
            std::string& text = texts[value.row];
            text +=
                " " + std::to_string(value.column) + "=" + (value.bits ? std::to_string(*value.bits) : "?");
            for (const RoundFlow::Arrow& arrow : flow.arrowsInto(index))
                text += "<" + std::to_string(flow.values[arrow.from].column) +
                        (arrow.isOfAnotherRound ? "X"
                         : arrow.races()        ? "x"
                                                : "");
        }
        return texts;
    }

    Trace trace;
    RoundFlow flow;
};

constexpr const char* kHalvingSum = R"(__shared__ int s[4]; s[t] = t + 1;
    for (int d = blockDim.x / 2; d > 0; d /= 2) { __syncthreads(); if (t < d) s[t] += s[t + d]; }
    if (t == 0) fresh[b] = s[0];)";

TEST_F(RoundFlows, AReductionIsATreeInBothBuildsAndOnBothBackEnds) {
    for (const Build build : {Build::Optimized, Build::AsWritten}) {
        run(kHalvingSum, {.grid = {2}, .block = {4}}, {.build = build});
        for (const Backend backend : {Backend::Simulator, Backend::Gpu}) {
            trace.run.backend = backend;
            find({0, BlockId{1}});
            EXPECT_THAT(rows(), ElementsAre("s 0=1 1=2 2=3 3=4", "|s 0=4<0<2 1=6<1<3", "|s 0=10<0<1",
                                            "fresh 0=10<0"));
        }
    }
    EXPECT_THAT(flow.sourcesOf(5), ElementsAre(false, true, false, true, false, true, false, false));
}

TEST_F(RoundFlows, AScanInGlobalMemoryStartsFromWhatTheBufferHeld) {
    run(R"(for (int d = 1; d < blockDim.x; d *= 2) {
        int left = t >= d ? data[t - d] + 1 : 0; __syncthreads(); if (t >= d) data[t] += left; __syncthreads(); })",
        {.block = {4}});
    EXPECT_THAT(rows(), ElementsAre("data 0=0 1=0 2=0 3=0", "|data 1=1<0<1 2=1<1<2 3=1<2<3",
                                    "||data 2=2<0<2 3=3<1<3"));
    EXPECT_EQ(flow.racingReads, 0);
    EXPECT_EQ(flow.values[0].lastRow, 2) << "it is part of the result";
}

TEST_F(RoundFlows, TheHalvesOfADoubleBufferLieBelowEachOther) {
    run(R"(__shared__ int s[8]; int from = 0; s[t] = 1;
        for (int d = 1; d < blockDim.x; d *= 2, from = 4 - from) {
            __syncthreads(); int sum = s[from + t]; if (t >= d) sum += s[from + t - d]; s[4 - from + t] = sum; })",
        {.block = {4}});
    EXPECT_THAT(rows(), ElementsAre("s 0=1 1=1 2=1 3=1", "|s 0=1<0 1=2<0<1 2=2<1<2 3=2<2<3",
                                    "|s 0=1<0 1=2<1 2=3<0<2 3=4<1<3"));
}

TEST_F(RoundFlows, WithNoBarrierTheRoundsStayAndTheirArrowsAreCrossed) {
    // One lane of each warp takes part, and one of the first two warps is late.
    const auto runWithLate = [this](const std::string& warp) {
        run(R"(__shared__ volatile int s[4]; int w = t / 32; if (t % 32 == 0) s[w] = w + 1; __syncthreads();
            if (w == )" +
                warp + R"() __nanosleep(100000);
            for (int d = blockDim.x / 64; d > 0; d /= 2) if (t % 32 == 0 && w < d) s[w] = s[w] + s[w + d];)",
            {.block = {128}});
    };
    runWithLate("0");
    EXPECT_THAT(rows(), ElementsAre("s 0=1 1=2 2=3 3=4", "|s 0=4<0<2 1=6<1<3", "s 0=10<0<1x"));
    EXPECT_FALSE(flow.values.back().isAffected);
    runWithLate("1");
    EXPECT_THAT(rows(), ElementsAre("s 0=1 1=2 2=3 3=4", "|s 0=4<0<2 1=6<1<3", "s 0=6<1X<0"));
    EXPECT_TRUE(flow.values.back().isAffected);
    EXPECT_EQ(flow.readsOfAnotherRound, 1);
}

TEST_F(RoundFlows, ALaneThatJoinsALoopLateWritesInItsWarpsRound) {
    run(R"(__shared__ volatile int s[8]; if (t == 0) s[0] = 1; __syncthreads();
        for (int d = 1; d <= blockDim.x; d *= 2) if (t < d) s[t + d] = s[t / 2 + d / 2] + 1;)",
        {.block = {4}}, {.schedule = Schedule::Lockstep});
    EXPECT_THAT(rows(), ElementsAre("s 0=1", "|s 1=2<0", "s 2=3<1 3=3<1x", "s 4=4<2 5=4<2x 6=4<3x 7=4<3x"));
    EXPECT_EQ(flow.readsOfAnotherRound, 0);
}

TEST_F(RoundFlows, ASumThatStaysInARegisterComesFromItsLastWrite) {
    run(R"(__shared__ int s[4]; int sum = data[t] + 1; s[t] = sum;
        for (int d = blockDim.x / 2; d > 0; d /= 2) { __syncthreads(); if (t < d) s[t] = sum += s[t + d]; }
        if (t == 0) fresh[0] = sum;)",
        {.block = {4}});
    EXPECT_THAT(rows(), ElementsAre("data 0=0 1=0 2=0 3=0", "s 0=1<0 1=1<1 2=1<2 3=1<3", "|s 0=2<0<2 1=2<1<3",
                                    "|s 0=4<0<1", "fresh 0=4<0"));
}

TEST_F(RoundFlows, TwoBuffersTakeTurnsAndKeepTheirBorders) {
    run(R"(flag[t + 1] = data[t] + data[t + 2] + 1; __syncthreads(); data[t + 1] = flag[t] + flag[t + 2];)",
        {.block = {2}});
    EXPECT_THAT(rows(),
                ElementsAre("data 0=0 1=0 2=0 3=0", "flag 0=0 1=1<0<2 2=1<1<3 3=0", "|data 1=1<0<2 2=1<1<3"));
}

TEST_F(RoundFlows, ShufflesAreFollowedToTheOtherLanesReads) {
    run(R"(int sum = data[t] + 1;
        sum += __shfl_down_sync(15, sum, 2, 4); sum += __shfl_down_sync(15, sum, 1, 4); if (t == 0) fresh[0] = sum;)",
        {.block = {4}});
    EXPECT_THAT(rows(), ElementsAre("data 0=0 1=0 2=0 3=0", "fresh 0=4<0<1<2<3"));
}

TEST_F(RoundFlows, AtomicsOnOneCellMakeOneValue) {
    run("atomicAdd(&flag[t % 2], data[t] + 1);", {.block = {4}});
    EXPECT_THAT(rows(), ElementsAre("data 0=0 1=0 2=0 3=0", "flag 0=0 1=0", "flag 0=2<0<2<0 1=2<1<3<1"));
    trace.run.backend = Backend::Gpu;
    find({});
    EXPECT_EQ(flow.values.back().bits, std::nullopt) << "a GPU's log does not tell which came last";
}

TEST_F(RoundFlows, TheLargestBlockHasItsWholeNetwork) {
    run(R"(__shared__ int s[1024]; s[t] = 1;
        for (int d = 1; d < blockDim.x; d *= 2) {
            __syncthreads(); int left = t >= d ? s[t - d] : 0; __syncthreads(); if (t >= d) s[t] += left; })",
        {.block = {1024}});
    EXPECT_EQ(flow.rows.size(), 11);
    EXPECT_EQ(flow.arrows.size(), 2 * (10 * 1024 - 1023));
    EXPECT_EQ(flow.values.back().bits, 1024);
    EXPECT_FALSE(flow.isCut);
}

} // namespace
} // namespace blockscope::proof
