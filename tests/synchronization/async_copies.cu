// Asynchronous copies. The argument picks a kernel, and the comment on that gives its findings.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cstring>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda_pipeline.h>

#pragma nv_diag_suppress static_var_with_dynamic_init

namespace cg = cooperative_groups;
constexpr int n = 64, tiles = 3;
using Barrier = cuda::barrier<cuda::thread_scope_block>;

__global__ void ownCellWithoutWait(int *out, const int *in) { // race
    __shared__ int tile[n];
    __pipeline_memcpy_async(&tile[threadIdx.x], &in[threadIdx.x], sizeof(int));
    __pipeline_commit();
    out[threadIdx.x] = tile[threadIdx.x];
}

__global__ void waitWithoutCommit(int *out, const int *in) { // race
    __shared__ int tile[n];
    __pipeline_memcpy_async(&tile[threadIdx.x], &in[threadIdx.x], sizeof(int));
    __pipeline_wait_prior(0);
    out[threadIdx.x] = tile[threadIdx.x];
}

__global__ void barrierBeforeWait(int *out, const int *in) { // race
    __shared__ int tile[n];
    __pipeline_memcpy_async(&tile[n - 1 - threadIdx.x], &in[n - 1 - threadIdx.x], sizeof(int));
    __pipeline_commit();
    __syncthreads();
    __pipeline_wait_prior(0);
    out[threadIdx.x] = tile[threadIdx.x];
}

template <int pending>
__device__ void doubleBuffer(int *out, const int *in) {
    __shared__ int tile[2][n];
    __pipeline_memcpy_async(&tile[0][threadIdx.x], &in[threadIdx.x], sizeof(int));
    __pipeline_commit();
    for (int i = 0; i < tiles; ++i) {
        if (i + 1 < tiles) __pipeline_memcpy_async(&tile[(i + 1) % 2][threadIdx.x], &in[(i + 1) * n + threadIdx.x], 4);
        __pipeline_commit();
        __pipeline_wait_prior(pending);
        __syncthreads();
        out[i * n + n - 1 - threadIdx.x] = tile[i % 2][n - 1 - threadIdx.x];
        __syncthreads();
    }
}

__global__ void oneGroupTooFew(int *out, const int *in) { // race
    doubleBuffer<2>(out, in);
}

__global__ void twoStages(int *out, const int *in) { // none
    doubleBuffer<1>(out, in);
}

template <bool waits>
__device__ void throughBarrier(int *out, const int *in) {
    __shared__ int tile[n];
    __shared__ Barrier filled;
    const cg::thread_block block = cg::this_thread_block();
    if (threadIdx.x == 0) init(&filled, n);
    block.sync();
    for (int i = 0; i < tiles; ++i) {
        cuda::memcpy_async(block, tile, in + i * n, sizeof tile, filled);
        if (waits) filled.arrive_and_wait();
        else block.sync();
        out[i * n + n - 1 - threadIdx.x] = tile[n - 1 - threadIdx.x];
        block.sync();
    }
}

__global__ void blockSyncForBarrier(int *out, const int *in) { // race
    throughBarrier<false>(out, in);
}

__global__ void barrierWaits(int *out, const int *in) { // none
    throughBarrier<true>(out, in);
}

template <bool waits>
__device__ void throughPipeline(int *out, const int *in) {
    __shared__ int tile[2][n];
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
    const cg::thread_block block = cg::this_thread_block();
    auto pipe = cuda::make_pipeline(block, &state);
    for (int i = 0, fetched = 0; i < tiles; ++i) {
        for (; fetched < tiles && fetched < i + 2; ++fetched) {
            pipe.producer_acquire();
            cuda::memcpy_async(block, tile[fetched % 2], in + fetched * n, sizeof tile[0], pipe);
            pipe.producer_commit();
        }
        if (waits) pipe.consumer_wait();
        else block.sync();
        out[i * n + n - 1 - threadIdx.x] = tile[i % 2][n - 1 - threadIdx.x];
        if (!waits) pipe.consumer_wait();
        pipe.consumer_release();
    }
}

__global__ void consumerWaitsLate(int *out, const int *in) { // race
    throughPipeline<false>(out, in);
}

__global__ void consumerWaits(int *out, const int *in) { // none
    throughPipeline<true>(out, in);
}

__global__ void groupWithoutWait(int *out, const int *in) { // race
    __shared__ int tile[n];
    const cg::thread_block block = cg::this_thread_block();
    cg::memcpy_async(block, tile, in, sizeof tile);
    block.sync();
    out[threadIdx.x] = tile[threadIdx.x];
}

__global__ void groupWaits(int *out, const int *in) { // none
    __shared__ alignas(16) int tile[tiles * n];
    const cg::thread_block block = cg::this_thread_block();
    cg::memcpy_async(block, tile, in, sizeof tile);
    cg::wait(block);
    for (int i = threadIdx.x; i < tiles * n; i += n) out[i] = tile[i];
}

__global__ void fillsWithZeros(int *out, const int *in) { // none
    __shared__ int2 tile[n];
    for (int i = threadIdx.x; i < tiles * n; i += n) {
        __pipeline_memcpy_async(&tile[threadIdx.x], &in[i / 2 * 2], 8, 2);
        __pipeline_commit();
        __pipeline_wait_prior(0);
        out[i] = i % 2 == 0 ? tile[threadIdx.x].x : tile[threadIdx.x].y;
    }
}

__global__ void oneBlockSkipsItsWait(int *out, const int *in) { // race
    __shared__ int tile[n];
    __pipeline_memcpy_async(&tile[threadIdx.x], &in[threadIdx.x], sizeof(int));
    __pipeline_commit();
    if (blockIdx.x != 5) __pipeline_wait_prior(0);
    if (tile[threadIdx.x] < 0) *out = 0;
}

#define RUN(kernel) if (strcmp(argv[1], #kernel) == 0) kernel<<<1, n>>>(out, in)

int main(int, char **argv) {
    int *out, *in;
    cudaMallocManaged(&out, tiles * n * sizeof(int));
    cudaMallocManaged(&in, tiles * n * sizeof(int));
    for (int i = 0; i < tiles * n; ++i) in[i] = 3 * i + 1;
    RUN(ownCellWithoutWait);
    RUN(waitWithoutCommit);
    RUN(barrierBeforeWait);
    RUN(oneGroupTooFew);
    RUN(twoStages);
    RUN(blockSyncForBarrier);
    RUN(barrierWaits);
    RUN(consumerWaitsLate);
    RUN(consumerWaits);
    RUN(groupWithoutWait);
    RUN(groupWaits);
    RUN(fillsWithZeros);
    if (strcmp(argv[1], "oneBlockSkipsItsWait") == 0) oneBlockSkipsItsWait<<<9, n>>>(out, in);
    cudaDeviceSynchronize();
    return memcmp(out, in, tiles * n * sizeof(int)) != 0;
}
