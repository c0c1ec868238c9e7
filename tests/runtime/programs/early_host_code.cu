// Host code beside unfinished work. The arguments are the kind of memory, and what the host does.
#include <cstdio>
#include <cstdlib>
#include <string>

#include <unistd.h>

constexpr int kCells = 300;
constexpr int kUsed = 100;

__global__ void fillEven(int* cells) { cells[2 * threadIdx.x] = 7; }
__global__ void look(const int* cells, int* out) { out[threadIdx.x] = cells[threadIdx.x]; }
__global__ void publish(int* cells) {
    cells[0] = 7;
    __threadfence_system();
    atomicExch(cells + 1, 1);
}

int main(int, char** argv) {
    const std::string memory = argv[1], action = argv[2];
    int onStack[kCells], *cells = onStack, *out;
    if (memory == "managed")
        cudaMallocManaged(&cells, sizeof onStack);
    if (memory == "pinned")
        cudaMallocHost(&cells, sizeof onStack);
    if (memory == "registered")
        cells = static_cast<int*>(std::malloc(sizeof onStack));
    if (memory == "registered" || memory == "stack")
        cudaHostRegister(cells, sizeof onStack, cudaHostRegisterMapped);
    cudaMalloc(&out, sizeof onStack);
    cudaMemset(out, 0, sizeof onStack);
    volatile int* const host = cells;
    for (int i = 0; i < kCells; ++i)
        host[i] = 1;

    int sum = 0;
    if (action == "read" || action == "beside" || action == "beside-then-read" || action == "waited")
        fillEven<<<1, kUsed>>>(cells);
    if (action == "waited")
        cudaDeviceSynchronize();
    if (action == "beside" || action == "beside-then-read") {
        for (int i = 1; i < kCells; i += 2)
            sum += host[i] += 1;
        cells[kCells - 1] = 0x0a6b6f;
        sum += write(STDOUT_FILENO, cells + kCells - 1, 3);
    }
    if (action == "read" || action == "beside-then-read" || action == "waited")
        sum += host[4];
    if (action == "write" || action == "shared-read")
        look<<<1, kUsed>>>(cells, out);
    if (action == "copy-then-write")
        cudaMemcpyAsync(out, cells, kUsed * sizeof(int), cudaMemcpyDefault);
    if (action == "write" || action == "copy-then-write")
        host[5] = 2;
    if (action == "shared-read")
        sum += host[5];
    if (action == "rows-then-read") {
        cudaMemcpy2DAsync(cells, 40, out, 8, 8, 5, cudaMemcpyDefault);
        sum += host[11];
    }
    if (action == "flag") {
        host[1] = 0;
        publish<<<1, 1>>>(cells);
        while (host[1] == 0) {
        }
        sum += host[0];
    }
    cudaDeviceSynchronize();
    look<<<1, kUsed>>>(cells, out);
    int second = 0;
    cudaMemcpy(&second, out + 1, sizeof second, cudaMemcpyDefault);
    std::printf("%d %d\n", sum, second);
}
