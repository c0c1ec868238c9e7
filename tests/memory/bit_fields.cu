// Each thread sets all bit-fields of its own struct in fresh memory, in two steps. Correct.
#include <cstdio>
#include <cstdint>
#include <cstring>
#include <cstdlib>
#define DONE() std::printf("end: %s\n", cudaGetErrorName(cudaDeviceSynchronize()))
struct Cell {
    unsigned alive : 1, age : 7, kind : 4;
};
__global__ void born(Cell* c) {
    c[threadIdx.x].alive = 1;
    c[threadIdx.x].age = threadIdx.x;
    c[threadIdx.x].kind = 3;
}
int main() {
    Cell *d, h[8];
    cudaMalloc(&d, sizeof h);
    born<<<1, 8>>>(d);
    DONE();
    cudaMemcpy(h, d, sizeof h, cudaMemcpyDeviceToHost);
    printf("%d %d %d\n", h[5].alive, h[5].age, h[5].kind);
}
