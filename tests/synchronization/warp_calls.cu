// Shuffles and votes. The argument picks a kernel, and the comment on that gives its findings.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cstdio>
#include <cstring>

namespace cg = cooperative_groups;
constexpr unsigned kAll = 0xffffffffu;

__device__ int sumOfHalf(int value) {
    for (int distance = 8; distance > 0; distance /= 2) value += __shfl_down_sync(0xffffu, value, distance);
    return value;
}

__global__ void outsideMask(int *out, int) { // warp-sync
    out[threadIdx.x] = __ballot_sync(0xffffu, threadIdx.x % 2);
}

__global__ void syncOutsideMask(int *out, int n) { // warp-sync
    if (threadIdx.x <= n) __syncwarp((1u << n) - 1);
    out[threadIdx.x] = 1;
}

__global__ void othersAtBarrier(int *out, int n) {
    int value = threadIdx.x;
    if (threadIdx.x < n) value = __shfl_sync(kAll, value, 0);
    __syncthreads();
    out[threadIdx.x] = value;
}

__global__ void othersAtSyncwarp(int *out, int n) { // warp-sync
    int value = threadIdx.x;
    if (threadIdx.x < n) value = __any_sync(kAll, value == 3);
    __syncwarp();
    out[threadIdx.x] = value;
}

__global__ void fromEndedLane(int *out, int n) { // warp-sync
    if (threadIdx.x >= n) return;
    int value = threadIdx.x;
    for (int distance = 16; distance > 0; distance /= 2) value += __shfl_down_sync(kAll, value, distance);
    if (threadIdx.x == 0) *out = value;
}

__global__ void fromUnnamedLane(int *out, int n) { // warp-sync
    const unsigned mask = __ballot_sync(kAll, threadIdx.x < n);
    if (threadIdx.x < n) out[threadIdx.x] = __shfl_sync(mask, (int)threadIdx.x, 31);
}

__global__ void decidesAMaximum(int *out, int n) { // warp-sync
    if (threadIdx.x >= n) return;
    double best = 1 + threadIdx.x;
    for (int distance = 16; distance > 0; distance /= 2) {
        const double other = __shfl_xor_sync(kAll, best, distance);
        if (other > best) best = other;
    }
    if (threadIdx.x == 0) *out = best;
}

__global__ void isPrinted(int *, int n) { // warp-sync
    if (threadIdx.x >= n) return;
    const int last = __shfl_sync(kAll, (int)threadIdx.x, 31);
    if (threadIdx.x == 0) printf("%d\n", last);
}

__global__ void unusedResult(int *out, int n) { // none
    if (threadIdx.x >= n) return;
    int value = threadIdx.x;
    for (int distance = 16; distance > 0; distance /= 2) {
        const int other = __shfl_down_sync(kAll, value, distance);
        if (threadIdx.x + distance < n) value += other;
    }
    out[threadIdx.x] = value;
}

__global__ void spoilsOnlySpareLanes(int *out, int) { // none
    if (threadIdx.x >= 16) return;
    const int sum = sumOfHalf(threadIdx.x);
    if (sum != 0 && threadIdx.x == 0) atomicAdd(out, sum);
}

__global__ void maximumOfHalf(int *out, int) { // none
    if (threadIdx.x >= 16) return;
    float best = threadIdx.x;
    int where = threadIdx.x;
    for (int distance = 8; distance > 0; distance /= 2) {
        const float other = __shfl_down_sync(0xffffu, best, distance);
        const int otherWhere = __shfl_down_sync(0xffffu, where, distance);
        if (other > best) {
            best = other;
            where = otherWhere;
        }
    }
    if (threadIdx.x == 0) *out = where;
}

__global__ void timesZero(int *out, int n) { // none
    if (threadIdx.x >= n) return;
    const int next = __shfl_down_sync(kAll, (int)threadIdx.x, 1);
    out[threadIdx.x] = next * (threadIdx.x + 1 < n);
}

__global__ void meetInTwoBranches(int *out, int n) { // none
    if (threadIdx.x < n)
        out[threadIdx.x] = __shfl_xor_sync(kAll, (int)threadIdx.x, 16);
    else
        out[threadIdx.x] = -__shfl_xor_sync(kAll, 2 * (int)threadIdx.x, 16);
}

__global__ void othersEndLater(int *out, int n) { // none
    if (threadIdx.x < n)
        out[threadIdx.x] = __ballot_sync(kAll, 1);
    else
        out[threadIdx.x] = 0;
}

__global__ void coalescedGroup(int *out, int n) { // none
    if (threadIdx.x % 3 == 0 || threadIdx.x > n) return;
    const cg::coalesced_group group = cg::coalesced_threads();
    out[threadIdx.x] = cg::reduce(group, (int)threadIdx.x, cg::plus<int>()) + group.shfl(1, 0);
}

#define RUN(kernel) if (strcmp(argv[1], #kernel) == 0) kernel<<<1, 32>>>(out, 20)

int main(int, char **argv) {
    int *out;
    cudaMalloc(&out, 32 * sizeof(int));
    cudaMemset(out, 0, 32 * sizeof(int));
    RUN(outsideMask);
    RUN(syncOutsideMask);
    RUN(othersAtBarrier);
    RUN(othersAtSyncwarp);
    RUN(fromEndedLane);
    RUN(fromUnnamedLane);
    RUN(decidesAMaximum);
    RUN(isPrinted);
    RUN(unusedResult);
    RUN(spoilsOnlySpareLanes);
    RUN(maximumOfHalf);
    RUN(timesZero);
    RUN(meetInTwoBranches);
    RUN(othersEndLater);
    RUN(coalescedGroup);
    cudaDeviceSynchronize();
}
