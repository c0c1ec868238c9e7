// Loads through the read-only cache. The argument picks a kernel, and the comment on that gives its findings.
#include <cstring>

constexpr int n = 64;

__global__ void ldgAfterBarrier(int *out, int *data, const int *) { // race
    data[threadIdx.x] = threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = __ldg(&data[n - 1 - threadIdx.x]);
}

__global__ void ldgOfOwnWrite(int *out, int *data, const int *same) { // race
    data[threadIdx.x] = threadIdx.x;
    out[threadIdx.x] = __ldg(&same[threadIdx.x]);
}

__global__ void restrictAliases(int *__restrict__ out, int *__restrict__ data, const int *__restrict__ same) { // race, if optimized
    data[threadIdx.x] = threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = same[n - 1 - threadIdx.x];
}

__global__ void inPlace(int *, int *__restrict__ data, const int *__restrict__ same) { // none
    data[threadIdx.x] = 2 * same[threadIdx.x];
}

__global__ void otherHalf(int *out, int *data, const int *) { // none
    data[n + threadIdx.x] = threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = __ldg(&data[threadIdx.x]);
}

#define RUN(kernel) if (strcmp(argv[1], #kernel) == 0) kernel<<<1, n>>>(out, data, data)

int main(int, char **argv) {
    int *out, *data;
    cudaMalloc(&out, n * sizeof(int));
    cudaMalloc(&data, 2 * n * sizeof(int));
    cudaMemset(data, 1, 2 * n * sizeof(int));
    RUN(ldgAfterBarrier);
    RUN(ldgOfOwnWrite);
    RUN(restrictAliases);
    RUN(inPlace);
    RUN(otherHalf);
    cudaDeviceSynchronize();
}
