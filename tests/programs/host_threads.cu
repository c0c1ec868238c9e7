// Three host threads, each with a stream of its own, count the primes in a range of their own.
#include <cstdio>
#include <thread>

constexpr int kWorkers = 3;
constexpr int kSpan = 500;

__global__ void strike(bool* composite, int first) {
    const int factor = 2 + blockIdx.x;
    for (int i = threadIdx.x; i < kSpan; i += blockDim.x)
        if ((first + i) % factor == 0 && first + i > factor)
            composite[blockIdx.x * kSpan + i] = true;
}

__global__ void count(const bool* composite, int factors, int first, int* primes) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= kSpan || first + i < 2)
        return;
    for (int f = 0; f < factors; ++f)
        if (composite[f * kSpan + i])
            return;
    atomicAdd(primes, 1);
}

static void work(int worker, int* deviceCounts, cudaError_t* status) {
    const int factors = 38;
    cudaSetDevice(0);
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    bool* composite;
    cudaMalloc(&composite, factors * kSpan);
    cudaMemsetAsync(composite, 0, factors * kSpan, stream);
    cudaMemsetAsync(deviceCounts + worker, 0, sizeof(int), stream);
    strike<<<factors, 32, 0, stream>>>(composite, worker * kSpan);
    count<<<(kSpan + 127) / 128, 128, 0, stream>>>(composite, factors, worker * kSpan, deviceCounts + worker);
    *status = cudaStreamSynchronize(stream);
    cudaStreamDestroy(stream);
    cudaFree(composite);
}

int main() {
    int* deviceCounts;
    cudaMalloc(&deviceCounts, kWorkers * sizeof(int));
    std::thread workers[kWorkers];
    cudaError_t status[kWorkers];
    for (int w = 0; w < kWorkers; ++w)
        workers[w] = std::thread(work, w, deviceCounts, &status[w]);
    for (std::thread& worker : workers)
        worker.join();
    int counts[kWorkers];
    cudaMemcpy(counts, deviceCounts, sizeof counts, cudaMemcpyDeviceToHost);
    for (int w = 0; w < kWorkers; ++w)
        std::printf("%d primes from %d to %d (%s)\n", counts[w], w * kSpan, (w + 1) * kSpan - 1, cudaGetErrorName(status[w]));
}
