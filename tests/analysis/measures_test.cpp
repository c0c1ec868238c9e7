#include "tests/analysis/kernel_run.h"

namespace blockscope::proof {
namespace {

/// What one warp's one access costs: sectors for global memory, passes over the banks for shared memory.
struct Cost {
    const char* name;
    const char* access;
    std::uint64_t actual;
    std::uint64_t ideal;
};

void PrintTo(const Cost& cost, std::ostream* out) {
    *out << cost.access;
}

class Measures : public CompiledKernelTest, public testing::WithParamInterface<Cost> {};

TEST_P(Measures, OneRequestCosts) {
    const std::string access = GetParam().access;
    const std::string body = "__shared__ __align__(16) int s[2048];\n" + access +
                             "\n__syncthreads();\nif (flag[0] != 0) flag[1] = s[flag[0]];";
    const Analysis analysis = analyze(traceOf({.body = body, .config = {.block = {32}}}));
    const auto line = std::ranges::find(analysis.measures, 2, &LineMeasure::line);
    ASSERT_NE(line, analysis.measures.end());
    const bool isGlobal = access.find("data") != std::string::npos;
    EXPECT_EQ(line->globalRequests, isGlobal ? 1 : 0);
    EXPECT_EQ(line->sharedRequests, isGlobal ? 0 : 1);
    EXPECT_EQ(isGlobal ? line->sectors : line->passes, GetParam().actual);
    EXPECT_EQ(isGlobal ? line->idealSectors : line->idealPasses, GetParam().ideal);
}

INSTANTIATE_TEST_SUITE_P(
    Accesses, Measures,
    testing::Values(
        Cost{"Coalesced", "data[t] = t;", 4, 4}, Cost{"Reversed", "data[31 - t] = t;", 4, 4},
        Cost{"ShiftedByOne", "data[t + 1] = t;", 5, 4}, Cost{"EveryOtherCell", "data[2 * t] = t;", 8, 4},
        Cost{"Column", "data[32 * t] = t;", 32, 4}, Cost{"OneCell", "data[0] = t;", 1, 1},
        Cost{"Bytes", "((char*)data)[t] = t;", 1, 1},
        Cost{"Vectors", "((int4*)data)[t] = {t, t, t, t};", 16, 16},
        Cost{"FewLanes", "if (t < 9) data[t] = t;", 2, 2}, Cost{"SharedRow", "s[t] = t;", 1, 1},
        Cost{"SharedEveryOtherCell", "s[2 * t] = t;", 2, 1}, Cost{"SharedColumn", "s[32 * t] = t;", 32, 1},
        Cost{"SharedPaddedColumn", "s[33 * t] = t;", 1, 1}, Cost{"SharedOneWord", "s[0] = t;", 1, 1},
        Cost{"SharedBytes", "((char*)s)[t] = t;", 1, 1}, Cost{"SharedDoubles", "((double*)s)[t] = t;", 2, 2},
        Cost{"SharedEveryOtherDouble", "((double*)s)[2 * t] = t;", 4, 2},
        Cost{"SharedVectors", "((int4*)s)[t] = {t, t, t, t};", 4, 4},
        Cost{"SharedColumnOfVectors", "((int4*)s)[8 * t] = {t, t, t, t};", 32, 4}),
    [](const auto& row) { return row.param.name; });

} // namespace
} // namespace blockscope::proof
