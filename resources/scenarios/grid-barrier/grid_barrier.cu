// Each block fills its row, waits for all blocks, and
// then copies the next block's row.
#include <cooperative_groups.h>

__global__ void handMade(int* rows, int* out,
                         int* arrived) {
    int k = blockIdx.x, t = threadIdx.x, n = blockDim.x;
    rows[k * n + t] = k + 1;

    __syncthreads();
    if (t == 0) {
        __threadfence();
        atomicAdd(arrived, 1);
        while (atomicAdd(arrived, 0) < gridDim.x) {}
        __threadfence();
    }
    __syncthreads();

    out[k * n + t] = rows[(k + 1) % gridDim.x * n + t];
}

__global__ void cooperative(int* rows, int* out) {
    int k = blockIdx.x, t = threadIdx.x, n = blockDim.x;
    rows[k * n + t] = k + 1;

    cooperative_groups::this_grid().sync();

    out[k * n + t] = rows[(k + 1) % gridDim.x * n + t];
}

// Reference. A buffer has one row a block.

__global__ void expect(int* rows, int* out) {
    int k = blockIdx.x, t = threadIdx.x, n = blockDim.x;
    rows[k * n + t] = k + 1;
    out[k * n + t] = (k + 1) % gridDim.x + 1;
}
