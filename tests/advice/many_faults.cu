// One fault a buffer, each with advice of its own.
#include <cuda_pipeline.h>

struct Halves { unsigned low : 16, high : 16; };
__device__ int keys[64], ages[64], tally[4];
__device__ Halves halves;

__global__ void sortWithoutBarrier() {
    for (int step = 0; step < 4; ++step) {
        const int i = 2 * threadIdx.x + step % 2;
        if (i + 1 < 64) { const int old = keys[i]; keys[i] = keys[i + 1] + 1; keys[i + 1] = old; }
    }
}
__global__ void setHalves() {
    if (threadIdx.x == 0)
        halves.low = 1;
    else
        halves.high = 2;
}
__global__ void waitWithoutBarrier(int* out) {
    __shared__ int tile[64];
    __pipeline_memcpy_async(&tile[threadIdx.x], &ages[threadIdx.x], 4);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    out[threadIdx.x] = tile[63 - threadIdx.x];
}
__global__ void countInTwoSteps() {
    const int old = tally[threadIdx.x % 4];
    tally[threadIdx.x % 4] = old + 1;
}
__global__ void stepByPitch(float* image, size_t pitch) {
    image[threadIdx.x * pitch] = 0;
}
__global__ void smoothInPlace(int* row) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    row[i] = row[i + 1] + 1;
}
void CUDART_CB addUp(void* pinned) {
    static_cast<int*>(pinned)[1] = *static_cast<int*>(pinned);
}

int main() {
    int *out, *row, *pinned;
    float* image;
    size_t pitch;
    cudaMalloc(&out, 64 * sizeof(int));
    cudaMallocManaged(&row, 65 * sizeof(int));
    cudaMallocHost(&pinned, 2 * sizeof(int));
    cudaMallocPitch(&image, &pitch, 10 * sizeof(float), 4);
    sortWithoutBarrier<<<1, 32>>>();
    setHalves<<<1, 2>>>();
    waitWithoutBarrier<<<1, 64>>>(out);
    countInTwoSteps<<<2, 8>>>();
    stepByPitch<<<1, 4>>>(image, pitch);
    smoothInPlace<<<2, 32>>>(row);
    cudaStream_t work, other;
    cudaStreamCreate(&work);
    cudaStreamCreate(&other);
    cudaMemcpyAsync(pinned, out, sizeof(int), cudaMemcpyDeviceToHost, work);
    cudaLaunchHostFunc(other, addUp, pinned);
    cudaDeviceSynchronize();
}
