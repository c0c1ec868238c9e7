// A project in several files: kernels in spmv/kernels.cu, host code in spmv/csr.cpp, and their headers.
#include <cstdio>

#include "csr.h"
#include "kernels.cuh"

// spmv/kernels.cu has a kernel of the same name.
static __global__ void fill(float* x, int n) {
    if (int i = globalThread(); i < n) x[i] = i % 5;
}

int main() {
    const Csr host = laplacian(GRID_SIDE);
    const int n = host.rows();
    const DeviceCsr matrix = upload(host);
    float *x, *y;
    cudaMalloc(&x, n * sizeof(float));
    cudaMalloc(&y, n * sizeof(float));
    fill<<<blocksFor(n), kThreads>>>(x, n);
    multiply(matrix, x, y);
    multiply(matrix, y, x);

    std::vector<float> result(n);
    cudaMemcpy(result.data(), x, n * sizeof(float), cudaMemcpyDeviceToHost);
    std::printf("%d rows, %zu entries\n", n, host.values.size());
    for (int i = 0; i < n; i += 11) std::printf("(A*A*x)[%d] = %g\n", i, result[i]);
}
