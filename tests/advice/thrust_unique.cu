// expect: none
// One call of thrust::unique on 3,000 ints. Correct.
#include <cstdio>
#define DONE() std::printf("end: %s\n", cudaGetErrorName(cudaDeviceSynchronize()))
#include <thrust/device_ptr.h>
#include <thrust/unique.h>
int main() {
    static int h[3000];
    for (int i = 0; i < 3000; ++i)
        h[i] = i / 3;
    int* d;
    cudaMalloc(&d, sizeof h);
    cudaMemcpy(d, h, sizeof h, cudaMemcpyHostToDevice);
    thrust::device_ptr<int> p(d);
    printf("%d\n", int(thrust::unique(p, p + 3000) - p));
    DONE();
}
