// Allocations, copies and memsets, right and wrong.
#include "show.h"

#include <cstdlib>

__device__ int table[4] = {1, 2, 3, 4};
__constant__ int unused = 7;
__managed__ int counter = 5;
int notASymbol;

__global__ void add(int* cells, int amount) { cells[threadIdx.x] += amount + table[0] + counter; }

int main() {
    int host[64] = {1, 2, 3}, other[64] = {};
    int *device, *second, *managed, *pinned, *empty = host;
    SHOW(cudaMalloc(&device, sizeof host));
    SHOW(cudaMalloc(&second, sizeof host));
    SHOW(cudaMallocManaged(&managed, sizeof host));
    SHOW(cudaMallocHost(&pinned, sizeof host));
    SHOW(cudaMalloc(&empty, 0));
    SHOW_VALUE(empty == nullptr);
    SHOW(cudaMallocManaged(&empty, 0));
    SHOW(cudaMallocHost(&empty, 0));
    SHOW(cudaMalloc(&empty, size_t{1} << 50));
    SHOW(cudaMalloc((void**)nullptr, 4));
    SHOW(cudaPeekAtLastError());
    SHOW(cudaMemset(device, 0, sizeof host));
    SHOW(cudaGetLastError());
    SHOW(cudaGetLastError());

    SHOW(cudaMemcpy(device, host, 16, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(other, device, 16, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(device, host, 16, cudaMemcpyDeviceToDevice));
    SHOW(cudaMemcpy(other, device, 16, cudaMemcpyDeviceToDevice));
    SHOW(cudaMemcpy(second, device, 16, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(second, device, 16, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(device, host, 16, cudaMemcpyHostToHost));
    SHOW(cudaMemcpy(other, device, 16, cudaMemcpyHostToHost));
    SHOW(cudaMemcpy(other, host, 16, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(other, host, 16, cudaMemcpyHostToHost));
    SHOW(cudaMemcpy(pinned, device, 16, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(device, pinned, 16, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(managed, host, 16, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(device, host, 16, (cudaMemcpyKind)7));
    SHOW(cudaMemcpy(nullptr, host, 16, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(device, nullptr, 16, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(device + 60, host, 20, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(other, device + 60, 20, cudaMemcpyDeviceToHost));
    SHOW(cudaMemset(device, 0, sizeof host + 4));
    SHOW(cudaMemset(other, 0, 4));
    SHOW(cudaMemcpy2D(device, 8, host, 16, 12, 2, cudaMemcpyHostToDevice));

    SHOW(cudaMemcpy(device, host, sizeof host, cudaMemcpyDefault));
    SHOW(cudaMemcpy2D(device, 16, host, 4, 4, 3, cudaMemcpyHostToDevice));
    SHOW(cudaMemset2D(device + 1, 16, 1, 1, 2));
    SHOW(cudaMemcpy(pinned, device, sizeof host, cudaMemcpyDefault));
    std::printf("%d %d %d %d %d\n", pinned[0], pinned[1], pinned[4], pinned[5], pinned[8]);

    size_t size = 0;
    SHOW(cudaMemcpyFromSymbol(other, unused, 4));
    SHOW_VALUE(other[0]);
    SHOW(cudaMemcpyToSymbol(table, host + 2, 4));
    SHOW(cudaMemcpyFromSymbol(other, table, 8, 8));
    SHOW_VALUE(other[1]);
    SHOW(cudaMemcpyToSymbol(table, host, 20));
    SHOW(cudaMemcpyToSymbol(table, host, 4, 0, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpyToSymbol(notASymbol, host, 4));
    SHOW(cudaGetSymbolSize(&size, table));
    SHOW_VALUE(size);
    counter += 1;
    SHOW(cudaMemcpyFromSymbol(other, counter, 4));
    SHOW_VALUE(other[0]);

    int* registered = static_cast<int*>(std::aligned_alloc(4096, 4096));
    int* alias = nullptr;
    registered[0] = managed[0] = pinned[0] = 100;
    SHOW(cudaHostGetDevicePointer(&alias, registered, 0));
    SHOW(cudaHostRegister(registered, 4096, cudaHostRegisterMapped));
    SHOW(cudaHostRegister(registered, 4096, cudaHostRegisterMapped));
    SHOW(cudaHostGetDevicePointer(&alias, registered, 0));
    for (int* cells : {alias, registered, managed, pinned})
        add<<<1, 1>>>(cells, 1);
    SHOW(cudaDeviceSynchronize());
    std::printf("%d %d %d\n", registered[0], managed[0], pinned[0]);
    SHOW(cudaMemset(registered, 1, 4));
    SHOW(cudaMemcpyAsync(registered + 1, device, 4, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpyPeer(second, 0, device, 0, 4));
    SHOW(cudaDeviceEnablePeerAccess(0, 0));
    SHOW(cudaDeviceSynchronize());
    std::printf("%d %d\n", registered[0], registered[1]);
    SHOW(cudaHostUnregister(registered));
    SHOW(cudaHostUnregister(registered));

    for (const int* pointer : {device + 1, managed, pinned, other}) {
        cudaPointerAttributes attributes;
        SHOW(cudaPointerGetAttributes(&attributes, pointer));
        std::printf("%d %d\n", attributes.type, attributes.device);
    }
    SHOW(cudaMallocPitch(&empty, &size, 100, 3));
    SHOW_VALUE(size);

    SHOW(cudaFree(nullptr));
    SHOW(cudaFree(device + 1));
    SHOW(cudaFree(host));
    SHOW(cudaFree(pinned));
    SHOW(cudaFreeHost(second));
    SHOW(cudaFreeHost(host));
    SHOW(cudaFree(device));
    SHOW(cudaFree(device));
    SHOW(cudaMemcpy(device, host, 16, cudaMemcpyHostToDevice));
    SHOW(cudaFree(managed));
    SHOW(cudaFreeHost(pinned));
}
