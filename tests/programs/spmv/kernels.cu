#include "kernels.cuh"

static __global__ void fill(float* y, int n) {
    if (int i = globalThread(); i < n) y[i] = 0;
}

namespace {
__global__ void accumulate(DeviceCsr a, const float* x, float* y) {
    const int row = globalThread();
    if (row >= a.rows) return;
    for (int k = a.starts[row]; k < a.starts[row + 1]; ++k) y[row] += a.values[k] * x[a.columns[k]];
}
}

void multiply(const DeviceCsr& a, const float* x, float* y) {
    fill<<<blocksFor(a.rows), kThreads>>>(y, a.rows);
    accumulate<<<blocksFor(a.rows), kThreads>>>(a, x, y);
}
