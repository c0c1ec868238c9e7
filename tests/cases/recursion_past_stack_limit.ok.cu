// expect: none
// A recursive walk goes 150 calls deep, and asks for a stack that holds them.
#include <cstdio>

__device__ __noinline__ unsigned hashOfPath(const int *parents, int node) {
    if (node < 0) return 1;
    return hashOfPath(parents, parents[node]) * 31 % 1009 + node;
}

__global__ void hashPaths(const int *parents, unsigned *hashes, int nodes) {
    hashes[threadIdx.x] = hashOfPath(parents, nodes - 1 - threadIdx.x);
}

int main() {
    const int nodes = 150;
    cudaDeviceSetLimit(cudaLimitStackSize, 8192);
    int *parents;
    unsigned *hashes, expected = 1;
    cudaMallocManaged(&parents, nodes * sizeof(int));
    cudaMallocManaged(&hashes, 4 * sizeof(unsigned));
    for (int i = 0; i < nodes; i++) {
        parents[i] = i - 1;
        expected = expected * 31 % 1009 + i;
    }
    hashPaths<<<1, 4>>>(parents, hashes, nodes);
    puts(cudaDeviceSynchronize() == cudaSuccess && hashes[0] == expected ? "OK" : "WRONG");
    return 0;
}
