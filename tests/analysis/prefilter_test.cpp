#include "gpu/analysis/checks/prefilter.h"
#include "tests/analysis/kernel_run.h"

namespace blockscope::proof {
namespace {

struct PrefilterCase {
    const char* name;
    /// Run by two blocks of 64 threads. `s` is 64 shared integers.
    const char* body;
    std::vector<std::string> suspects;
};

void PrintTo(const PrefilterCase& row, std::ostream* out) {
    *out << row.body;
}

class Prefiltering : public CompiledKernelTest, public testing::WithParamInterface<PrefilterCase> {};

TEST_P(Prefiltering, SuspectsJustWhatItCannotProveSafe) {
    const Trace trace = traceOf({.body = std::string("__shared__ int s[64];") + GetParam().body,
                                 .config = {.grid = {2}, .block = {64}}});
    const std::vector<bool> isSuspect = findSuspectBuffers(trace, 0);
    std::vector<std::string> suspects;
    for (std::size_t buffer = 0; buffer < isSuspect.size(); ++buffer)
        if (isSuspect[buffer])
            suspects.push_back(trace.buffers[buffer].name);
    EXPECT_EQ(suspects, GetParam().suspects);
}

const std::vector<PrefilterCase> prefilterCases{
    {"OwnCellsAndCommonReads", "data[b * 64 + t] += flag[0];", {}},
    {"BarrierBetween", "s[t] = t; __syncthreads(); data[b * 64 + t] = s[63 - t];", {}},
    {"NoBarrier", "s[t] = t; data[b * 64 + t] = s[63 - t];", {"s"}},
    {"NoBarrierBeforeTheNextWrite",
     "s[t] = t; __syncthreads(); data[b * 64 + t] = s[63 - t]; s[t] = 0;",
     {"s"}},
    {"UnwrittenSharedCell", "if (t < 63) s[t] = t; __syncthreads(); data[b * 64 + t] = s[63 - t];", {"s"}},
    {"BarrierOrdersNoOtherBlock",
     "if (t == 0 && b == 0) data[0] = 1; __syncthreads(); if (b == 1) flag[t] = data[0];",
     {"data"}},
    {"CountedBarrier",
     R"(s[t] = t; asm volatile("bar.sync %0, 32;" :: "r"(1 + t / 32) : "memory"); data[b * 64 + t] = s[63 - t];)",
     {"s"}},
    {"Atomics", "s[t] = 0; __syncthreads(); atomicAdd_block(s, 1); atomicAdd(data, 1);", {}},
    {"AtomicsOfTooNarrowAScope", "atomicAdd_block(data, 1);", {"data"}},
    {"AtomicsAndAPlainLoad", "atomicAdd(data, 1); flag[b * 64 + t] = data[0];", {"data"}},
    {"LastWordOfAVector",
     "if (b + t == 0) *(int4*)data = make_int4(1, 2, 3, 4); if (b == 1) flag[t] = data[3];",
     {"data"}},
};

INSTANTIATE_TEST_SUITE_P(Kernels, Prefiltering, testing::ValuesIn(prefilterCases),
                         [](const auto& row) { return row.param.name; });

} // namespace
} // namespace blockscope::proof
