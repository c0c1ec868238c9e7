// One dense layer with ReLU in half precision, two weights at a time. All values are exact in a half.
#include <cstdio>
#include <cuda_fp16.h>

enum { INPUTS = 16, OUTPUTS = 40 };

__global__ void to_half(const float* src, __half* dst, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) dst[i] = __float2half(src[i]);
}

__global__ void dense(const __half2* w, const __half2* x, half bias, half* y, half* total) {
    int o = threadIdx.x;
    __half2 acc = __float2half2_rn(0.f);
    for (int k = 0; k < INPUTS / 2; ++k) acc = __hfma2(w[o * INPUTS / 2 + k], x[k], acc);
    half sum = __hadd(__low2half(acc), __high2half(acc)) + bias;
    y[o] = __hgt(sum, __int2half_rn(0)) ? sum : __int2half_rn(0);
    atomicAdd(total, y[o]);
}

int main() {
    const int n = (OUTPUTS + 1) * INPUTS;
    float values[n];
    for (int i = 0; i < n; ++i) values[i] = (i * i % 11 - 4) * 0.25f;

    float* staging;
    half *params, *y, *total;
    cudaMalloc(&staging, sizeof values);
    cudaMalloc(&params, n * sizeof(half));
    cudaMalloc(&y, OUTPUTS * sizeof(half));
    cudaMalloc(&total, 2 * sizeof(half));
    cudaMemset(total, 0, 2 * sizeof(half));
    cudaMemcpy(staging, values, sizeof values, cudaMemcpyHostToDevice);
    to_half<<<(n + 255) / 256, 256>>>(staging, params, n);
    dense<<<1, OUTPUTS>>>(reinterpret_cast<half2*>(params + INPUTS), reinterpret_cast<half2*>(params),
                          __float2half(0.5f), y, total);

    half out[OUTPUTS], sum;
    cudaMemcpy(out, y, sizeof out, cudaMemcpyDeviceToHost);
    cudaMemcpy(&sum, total, sizeof sum, cudaMemcpyDeviceToHost);
    for (int o = 0; o < OUTPUTS; ++o) printf("%7.4f%s", __half2float(out[o]), o % 8 == 7 ? "\n" : " ");
    printf("total %.4f\n", __half2float(sum));
}
