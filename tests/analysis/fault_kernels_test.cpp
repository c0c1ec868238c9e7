#include "tests/analysis/twin_test.h"

// clang-format off
namespace blockscope::proof {
namespace {

const std::vector<Twins> faults{
    {"SharedTailIsNeverWritten", {.block = {64}}, R"(
        __shared__ int s[64];
        if (FIXED || t < 60) s[t] = t;
        __syncthreads();
        data[t] = s[63 - t];)",
     {"uninitialized-read error s 4"}, "Thread 3 of block 0 reads s[60] at line 4, which nothing has written in that block*"},
    {"SumIntoANewAllocation", {.block = {64}}, R"(
        if (FIXED) fresh[t] = 0;
        fresh[t] += data[t];)",
     {"uninitialized-read error fresh 2"}, "Thread 0 of block 0 reads fresh[0] at line 2, which nothing has written: *"},
    {"AtomicsOnGarbage", {.block = {64}}, R"(
        if (FIXED && t == 0) atomicExch(fresh, 0);
        __syncthreads();
        atomicAdd(fresh, 1);)",
     {"uninitialized-read error fresh 3"}, "Thread * atomically updates fresh[0] at line 3, which nothing has written*"},
    {"StructIsOneRead", {.block = {64}}, R"(
        struct Padded { char c; double d; int i; };
        __shared__ Padded s[64];
        if (FIXED || t < 63) { s[t].c = 1; s[t].d = 2; s[t].i = 3; }
        __syncthreads();
        ((Padded*)data)[t] = s[63 - t];)",
     {"uninitialized-read error s 5"}, "Thread 0 of block 0 reads s[*] at line 5, which nothing has written*"},
    {"HaloOfAStencil", {.block = {64}}, R"(
        __shared__ int s[66];
        s[t] = t;
        if (FIXED && t < 2) s[64 + t] = 0;
        __syncthreads();
        _Pragma("unroll") for (int k = 0; k < 3; ++k) data[t] += s[t + k];)",
     {"uninitialized-read error s 5"}, "Thread * reads s[6*] at line *"},
    {"BarrierInABranch", {.block = {64}}, R"(
        if (FIXED || t < 32) { flag[t] = 1; __syncthreads(); }
        data[t] = t;
        __syncthreads();
        fresh[t] = t;)",
     {"barrier-divergence error 1,3"},
     "Thread * waits in the barrier at line * while thread * waits in the one at line *, but CUDA requires all live "
     "threads of a block to meet at the same one. *"},
    {"BarriersOutOfStep", {.block = {64}}, R"(
        if (FIXED || t < 32) { flag[t] = 1; __syncthreads(); }
        data[t] = t;
        __syncthreads();
        fresh[t] = data[63 - t];)",
     {"barrier-divergence error 1,3", "race error data 2,4"}, "Thread * waits in the barrier*"},
    {"OneBarrierFromTwoCalls", {.block = {64}}, R"(
        auto meet = [] { __syncthreads(); };
        if (FIXED || t < 32) { meet(); flag[t] = 1; }
        data[t] = t;
        meet();)",
     {"barrier-divergence error 1"}, "*barrier at line 1 (called from line *) while *line 1 (called from line *), but *"},
    {"PastTheEnd", {.block = {64}}, R"(
        if (!FIXED || t < 62) data[4034 + t] = t;)",
     {"out-of-bounds error data 1"},
     "Thread 62 of block 0 writes data[4096] at line 1, but data has 4,096 cells, so the access was skipped. *"},
    {"BeforeTheStart", {.block = {64}}, R"(
        __shared__ int s[64];
        s[t] = t;
        __syncthreads();
        if (!FIXED || t > 0) data[t] = s[t - 1];)",
     {"out-of-bounds error s 4"}, "Thread 0 of block 0 reads s[-1] at line 4, but s has 64 cells*"},
    {"DynamicSharedIsTooSmall", {.block = {64}, .dynamicSharedBytes = 64}, R"(
        extern __shared__ int s[];
        if (!FIXED || t < 16) s[t] = t;)",
     {"out-of-bounds error s 2"}, "Thread * writes s[*] at line 2, but s has 16 cells*"},
    {"NullPointer", {.block = {1}}, R"(
        int* p = FIXED ? data : *(int**)flag;
        p[4] = 1;)",
     {"out-of-bounds error 2"}, "Thread 0 of block 0 writes address 0x10 at line 2, which is in no buffer*"},
    {"MisalignedVector", {.block = {8}}, R"(
        ((int4*)(data + (FIXED ? 4 : 2)))[t] = ((int4*)flag)[t];)",
     {"misaligned error data 1"}, "Thread 0 of block 0 writes data[2] at line 1 as 16 bytes at once, *no multiple of 16*"},
    {"FailedAssertion", {.block = {64}}, R"(
        assert(t != (FIXED ? 64 : 5));)",
     {"trap error 1"}, "Thread 5 of block 0 fails assert(t != *) at line 1, which ends the launch. *"},
    {"Trap", {.block = {64}}, R"(
        if (t == (FIXED ? 64 : 5)) __trap();)",
     {"trap error 1"}, "Thread 5 of block 0 traps at line 1, *"},
};

const std::vector<Twins> hangs{
    {"WaitsOnTheWrongCell", {.block = {96}}, R"(
        if (t == 0) RELEASE(flag + !FIXED, 1);
        if (t == 32) while (ACQUIRE(flag) == 0) {}
        __syncthreads();)",
     {"hang error flag 2,3"},
     "Thread 32 of block 0 spins at line 2 on flag[0], which no running thread will change; thread 0 of block 0 "
     "(like 94 others) waits in the barrier at line 3. Make sure that some thread does what the loop waits for*"},
    {"BlocksNeverBecomeResident", {.grid = {12}, .block = {1024}}, R"(
        if (t == 0) atomicAdd(flag, 1);
        if (t == 0) while (ACQUIRE(flag) < (FIXED ? 2 : 12)) {}
        __syncthreads();)",
     {"hang error flag 2,3"},
     "Thread 0 of block * spins at line 2 on flag[0], *; blocks * never became resident, because the device holds "
     "only * at once. A block must not wait for one that may not be running. *"},
    {"BarrierCountsTooMany", {.block = {96}}, R"(
        if (t < 64) asm volatile("bar.sync 1, %0;" :: "n"(FIXED ? 64 : 96));
        __syncthreads();)",
     {"hang error 1,2"},
     "Thread 0 of block 0 (like 63 others) waits in the barrier at line 1; thread 64 of block 0 (like 31 others) "
     "waits in the barrier at line 2. Make sure that every thread which the barrier counts reaches it."},
};

const auto faultName = [](const auto& row) { return row.param.name; };
INSTANTIATE_TEST_SUITE_P(Faults, TwinKernels, testing::ValuesIn(faults), faultName);
INSTANTIATE_TEST_SUITE_P(Hangs, TwinKernels, testing::ValuesIn(hangs), faultName);

} // namespace
} // namespace blockscope::proof
