// One thread waits for a kernel, and tells another through an atomic.
#include <atomic>
#include <thread>

__global__ void increment(int* cell) { ++*cell; }

int main() {
    int* cell;
    cudaMallocManaged(&cell, sizeof *cell);
    std::atomic<bool> isDone{false};
    std::thread other([&] {
        increment<<<1, 1, 0, cudaStreamPerThread>>>(cell);
        cudaStreamSynchronize(cudaStreamPerThread);
        isDone = true;
    });
    while (!isDone)
        std::this_thread::yield();
    increment<<<1, 1, 0, cudaStreamPerThread>>>(cell);
    other.join();
    cudaDeviceSynchronize();
}
