#include "gpu/compile/program_build.h"
#include "gpu/run/runner.h"
#include "tests/analysis/kernel_run.h"
#include "tests/harness/temporary_folder.h"

namespace blockscope::proof {
namespace {

/// Correct, unless it is given an argument. Lines count from the first kernel.
constexpr const char* kLibraryProgram = R"(
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cub/block/block_load.cuh>
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_reduce.cuh>
namespace cg = cooperative_groups;
struct Less { __device__ bool operator()(int a, int b) const { return a < b; } };
using Sort = cub::BlockMergeSort<int, 128, 2>;
using Reduce = cub::BlockReduce<int, 128>;
using Load = cub::BlockLoad<int, 128, 2, cub::BLOCK_LOAD_TRANSPOSE>;
#line 1
__global__ void sort(const int* values, int* out, bool isFaulty) {
    __shared__ Load::TempStorage loading;
    __shared__ union { Sort::TempStorage sorting; int own[512]; } both;
    int items[2];
    Load(loading).Load(values, items);
    Sort(both.sorting).Sort(items, Less());
    out[threadIdx.x] = items[0] + items[1];
    if (isFaulty) out[threadIdx.x] = both.own[300];
}
__global__ void sum(const int* values, int* total, bool isFaulty) {
    __shared__ Reduce::TempStorage reducing;
    int result = 0;
    for (int round = 0; round < 2; ++round) {
        result += Reduce(reducing).Sum(values[threadIdx.x] + round);
        if (!isFaulty) __syncthreads();
    }
    if (threadIdx.x == 0) atomicAdd(total, result);
}
__global__ void tiles(const int* values, int* out) {
    __shared__ cg::block_tile_memory<128> scratch;
    const auto tile = cg::tiled_partition<64>(cg::this_thread_block(scratch));
    const int most = cg::reduce(tile, values[threadIdx.x], cg::greater<int>());
    out[threadIdx.x] = cg::reduce(tile, most, cg::plus<int>());
}
int main(int argc, char**) {
    const bool isFaulty = argc > 1;
    int *values, *out, *total;
    cudaMalloc(&values, isFaulty ? 1000 : 1024);
    cudaMalloc(&out, 512);
    cudaMalloc(&total, 4);
    cudaMemset(values, 1, isFaulty ? 512 : 1024);
    if (!isFaulty) cudaMemset(total, 0, 4);
    sum<<<1, 128>>>(values, total, isFaulty);
    tiles<<<1, 128>>>(values, out);
    sort<<<1, 128>>>(values, out, isFaulty);
    return cudaDeviceSynchronize();
}
)";

class LibraryCalls : public testing::TestWithParam<Build> {};

TEST_P(LibraryCalls, OnlyTheCallersMistakesAreReported) {
    if (nvccStatus().path.empty())
        GTEST_SKIP() << "nvcc was not found";
    const TemporaryFolder folder;
    RunRequest request{
        .target = folder.pathOf("library.cu"), .backend = Backend::Simulator, .build = GetParam()};
    folder.write("library.cu", kLibraryProgram);
    Runner runner;
    const Trace correct = runner.run(request);
    const Analysis analysis = analyze(correct);
    EXPECT_THAT(summaryOf(correct, analysis), testing::IsEmpty());
    EXPECT_EQ(analysis.verdict, Verdict::Clean);

    request.program.arguments = {"faulty"};
    const Trace faulty = runner.run(request);
    EXPECT_THAT(summaryOf(faulty, analyze(faulty)),
                testing::ElementsAre("out-of-bounds error values 5", "race error reducing 14",
                                     "uninitialized-read error both 8", "uninitialized-read error total 17",
                                     "uninitialized-read error values 5"));
}

TEST(LibraryKernels, TheirScratchIsNotJudgedButTheUsersDataIs) {
    if (nvccStatus().path.empty())
        GTEST_SKIP() << "nvcc was not found";
    const TemporaryFolder folder;
    folder.write("scan.cu", R"(#include <thrust/execution_policy.h>
#include <thrust/scan.h>
#include <thrust/scatter.h>
int main() {
    int *values, *out;
    cudaMalloc(&values, 40000);
    cudaMalloc(&out, 40000);
    cudaMemset(values, 0, 40000);
    thrust::inclusive_scan(thrust::device, values, values + 10000, out);
    thrust::scatter(thrust::device, values, values + 1000, values, out);
})");
    for (const std::uint64_t maxEvents : {1, 1'000'000}) {
        const Trace trace = Runner().run(
            {.target = folder.pathOf("scan.cu"), .backend = Backend::Simulator, .maxEvents = maxEvents});
        EXPECT_THAT(summaryOf(trace, analyze(trace)),
                    testing::ElementsAre(testing::StartsWith("race warning out 10")));
        EXPECT_TRUE(maxEvents > 1 || trace.launches.at(1).eventCount == 0);
    }
}

INSTANTIATE_TEST_SUITE_P(Both, LibraryCalls, testing::Values(Build::Optimized, Build::AsWritten));

} // namespace
} // namespace blockscope::proof
