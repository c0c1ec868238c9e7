// A kernel's fault shows at the next wait, and then sticks. The argument picks the fault.
#include "show.h"

#include <cassert>
#include <string>

__global__ void store(int* cell) { *cell = 1; }
__global__ void require(int value) { assert(value == 1); }
__global__ void trap() { __trap(); }

int main(int, char** argv) {
    const std::string fault = argv[1];
    int *cells, host = 0;
    cudaStream_t stream;
    cudaMalloc(&cells, 64);
    if (fault == "null")
        store<<<1, 1>>>(nullptr);
    else if (fault == "far")
        store<<<1, 1>>>(cells + (1 << 28));
    else if (fault == "near")
        store<<<1, 1>>>(cells + 16);
    else if (fault == "misaligned")
        store<<<1, 1>>>((int*)((char*)cells + 1));
    else if (fault == "assert")
        require<<<1, 1>>>(2);
    else
        trap<<<1, 1>>>();
    SHOW(cudaGetLastError());
    SHOW(cudaDeviceSynchronize());
    SHOW(cudaGetLastError());
    SHOW(cudaGetLastError());
    SHOW(cudaPeekAtLastError());
    SHOW(cudaMemcpy(&host, cells, 0, cudaMemcpyDeviceToHost));
    SHOW(cudaMemset(cells, 0, 4));
    SHOW(cudaMemcpy(&host, cells, 4, cudaMemcpyDeviceToHost));
    SHOW(cudaStreamCreate(&stream));
    SHOW(cudaGetDeviceCount(&host));
    SHOW(cudaDeviceGetAttribute(&host, cudaDevAttrWarpSize, 0));
    cudaGetLastError();
    SHOW_LAUNCH(store<<<1, 1>>>(cells));
    SHOW(cudaFree(cells));
    SHOW(cudaMalloc(&cells, 4));
    SHOW(cudaDeviceReset());
}
