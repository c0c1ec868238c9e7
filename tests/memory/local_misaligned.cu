// A 4-byte load from an odd address of a local array. PTX: an address must be a multiple of the access's size.
#include <cstdio>
#include <cstdint>
#include <cstring>
#include <cstdlib>
#define DONE() std::printf("end: %s\n", cudaGetErrorName(cudaDeviceSynchronize()))
__global__ void run(int* out, int at) {
    char bytes[64];
    for (int i = 0; i < 64; ++i)
        bytes[(i + at) % 64] = i;
    *out = *(int*)(bytes + at); // finds: misaligned
}
int main() {
    int *d, h = 0;
    cudaMalloc(&d, 4);
    run<<<1, 1>>>(d, 1);
    DONE();
    cudaMemcpy(&h, d, 4, cudaMemcpyDeviceToHost);
    printf("%08x\n", h);
}
