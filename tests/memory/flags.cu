// Host code that polls or only seems to, and garbage beside a kernel that waits.
#include <cuda/atomic>

using Flag = cuda::atomic_ref<int, cuda::thread_scope_device>;

__global__ void countDown(int *left, volatile int *changed) {
    *changed = --*left > 0; // finds: race
}
__global__ void answer(volatile int *result, volatile int *done) {
    *result = 42;
    __threadfence_system();
    *done = 1;
}
__global__ void answerUnasked(volatile int *result, volatile int *done) {
    *result = 42; // finds: race
    __threadfence_system();
    *done = 1;
}
__global__ void fillHalf(int *cells) {
    cells[threadIdx.x] = 1;
}
__global__ void waitThenUpdate(int *flag, const int *half, int *later) {
    while (Flag(*flag).load(cuda::memory_order_acquire) == 0) {
    }
    *later = half[40] + 1; // finds: uninitialized-read
}
__global__ void readThenSignal(int *flag, const int *later, int *out) {
    *out = *later + 1; // finds: uninitialized-read
    Flag(*flag).store(1, cuda::memory_order_release);
}

int main() {
    int *left, *flag, *half, *later, *out, sum = 0;
    volatile int *cells;
    cudaMallocHost((void **)&cells, 8 * sizeof(int));
    cudaMallocManaged(&left, sizeof(int));
    *left = 2;
    do {
        countDown<<<1, 1>>>(left, cells);
    } while (cells[0]); // finds: race
    cudaDeviceSynchronize();

    answer<<<1, 1>>>(cells + 1, cells + 2);
    int seen = cells[2];
    while (!seen) seen = cells[2];
    sum += cells[1];
    answerUnasked<<<1, 1>>>(cells + 3, cells + 4);
    sum += cells[3]; // finds: race
    cudaDeviceSynchronize();

    cudaStream_t first, second;
    cudaStreamCreate(&first);
    cudaStreamCreate(&second);
    cudaMalloc(&flag, sizeof(int));
    cudaMalloc(&half, 64 * sizeof(int));
    cudaMalloc(&later, sizeof(int));
    cudaMalloc(&out, sizeof(int));
    cudaMemset(flag, 0, sizeof(int));
    fillHalf<<<1, 32>>>(half);
    waitThenUpdate<<<1, 1, 0, first>>>(flag, half, later);
    readThenSignal<<<1, 1, 0, second>>>(flag, later, out);
    return cudaDeviceSynchronize() || sum != 84;
}
