#pragma once

#include "csr.h"

constexpr int kThreads = 32;

inline int blocksFor(int n) { return (n + kThreads - 1) / kThreads; }
__device__ inline int globalThread() { return blockIdx.x * blockDim.x + threadIdx.x; }

void multiply(const DeviceCsr& a, const float* x, float* y);
