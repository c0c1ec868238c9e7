// Each thread sets all bit-fields of its own struct in fresh memory, and reads them. In a local struct one stays unset.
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
__global__ void grow(Cell* c) {
    c[threadIdx.x].age += c[threadIdx.x].kind;
}
__global__ void inLocal(int* out) {
    Cell own;
    own.alive = 1;
    own.kind = threadIdx.x;
    out[0] = own.kind;
    out[1] = own.age; // finds: uninitialized-read (as-written)
}
int main() {
    Cell *d, h[8];
    cudaMalloc(&d, sizeof h);
    born<<<1, 8>>>(d);
    grow<<<1, 8>>>(d);
    int* out;
    cudaMalloc(&out, 2 * sizeof(int));
    inLocal<<<1, 1>>>(out);
    DONE();
    cudaMemcpy(h, d, sizeof h, cudaMemcpyDeviceToHost);
    printf("%d %d %d\n", h[5].alive, h[5].age, h[5].kind);
}
