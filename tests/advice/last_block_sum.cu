// expect: race
// The last block adds up the others' sums, with a fence on the writers' side only.
__device__ unsigned count = 0;
__global__ void sum(volatile int* parts, int* total) {
    __shared__ bool isLast;
    if (threadIdx.x == 0) {
        parts[blockIdx.x] = blockIdx.x;
        __threadfence();
        unsigned ticket = atomicInc(&count, gridDim.x);
        isLast = ticket == gridDim.x - 1;
    }
    __syncthreads();
    if (isLast) {
        int part = threadIdx.x < gridDim.x ? parts[threadIdx.x] : 0;
        atomicAdd(total, part);
    }
}
int main() {
    int *parts, *total;
    cudaMalloc(&parts, 8 * sizeof(int));
    cudaMalloc(&total, sizeof(int));
    cudaMemset(total, 0, sizeof(int));
    sum<<<8, 32>>>(parts, total);
    return cudaDeviceSynchronize();
}
