// Block k owns two halves of a, of blockDim.x cells each.
// Blocks pair up in each group: the left one takes both
// first halves, the right one both second halves.
#include <cooperative_groups.h>

// Where the half starts that this block takes from the
// pair's left (0) or right (1) block.
__device__ int halfOf(int side, int group) {
    int reach = group / 2;
    int mySide = blockIdx.x % group / reach;
    int owner = blockIdx.x + (side - mySide) * reach;
    return (2 * owner + mySide) * blockDim.x;
}

extern __shared__ int staged[];

__global__ void oneKernel(int* a, int group) {
    int k = blockIdx.x, t = threadIdx.x, n = blockDim.x;
    int* own = a + k * 2 * n;
    own[t] = 2 * k;
    own[t + n] = 2 * k + 1;

    staged[t] = a[halfOf(0, group) + t];
    staged[t + n] = a[halfOf(1, group) + t];
    __syncthreads();

    own[t] = staged[t];
    own[t + n] = staged[t + n];
}

__global__ void withFence(int* a, int group) {
    int k = blockIdx.x, t = threadIdx.x, n = blockDim.x;
    int* own = a + k * 2 * n;
    own[t] = 2 * k;
    own[t + n] = 2 * k + 1;
    __threadfence();

    staged[t] = a[halfOf(0, group) + t];
    staged[t + n] = a[halfOf(1, group) + t];
    __syncthreads();

    own[t] = staged[t];
    own[t + n] = staged[t + n];
}

__global__ void fill(int* cells) {
    int k = blockIdx.x, t = threadIdx.x, n = blockDim.x;
    int* own = cells + k * 2 * n;
    own[t] = 2 * k;
    own[t + n] = 2 * k + 1;
}

__global__ void swapInPlace(int* a, int group) {
    int k = blockIdx.x, t = threadIdx.x, n = blockDim.x;
    int* own = a + k * 2 * n;
    staged[t] = a[halfOf(0, group) + t];
    staged[t + n] = a[halfOf(1, group) + t];
    __syncthreads();

    own[t] = staged[t];
    own[t + n] = staged[t + n];
}

__global__ void swapInto(int* a, const int* filled,
                         int group) {
    int k = blockIdx.x, t = threadIdx.x, n = blockDim.x;
    int* own = a + k * 2 * n;
    own[t] = filled[halfOf(0, group) + t];
    own[t + n] = filled[halfOf(1, group) + t];
}

__global__ void gridSync(int* a, int group) {
    auto grid = cooperative_groups::this_grid();
    int k = blockIdx.x, t = threadIdx.x, n = blockDim.x;
    int* own = a + k * 2 * n;
    own[t] = 2 * k;
    own[t + n] = 2 * k + 1;
    grid.sync();

    staged[t] = a[halfOf(0, group) + t];
    staged[t + n] = a[halfOf(1, group) + t];
    grid.sync();

    own[t] = staged[t];
    own[t + n] = staged[t + n];
}

// Reference: the numbers that the swap should leave.

__global__ void swapped(int* a, int group, int n) {
    int k = blockIdx.x;
    bool isLeft = k % group < group / 2;
    int first = isLeft ? 2 * k : 2 * k - group + 1;
    for (int t = threadIdx.x; t < n; t += blockDim.x) {
        a[k * 2 * n + t] = first;
        a[k * 2 * n + n + t] = first + group;
    }
}
