// Numerical Methods, sheet 9: Simpson's rule in double precision, with the math library.
#include <cmath>
#include <iomanip>
#include <iostream>
using namespace std;

enum Integrand { GAUSS, SINC, LOGARITHM, CIRCLE, POWER, INTEGRANDS };

__device__ double f(Integrand which, double x)
{
    switch (which)
    {
    case GAUSS:     return exp(-x * x);
    case SINC:      return x == 0.0 ? 1.0 : sin(20.0 * x) / (20.0 * x);
    case LOGARITHM: return log(1.0 + x) * cos(x);
    case CIRCLE:    return 4.0 * sqrt(fmax(0.0, 1.0 - x * x));
    default:        return pow(1.0 + x, 2.5) + atan2(x, 2.0);
    }
}

__global__ void simpson(Integrand which, int intervals, double *result)
{
    __shared__ double partial[64];
    const double h = 1.0 / intervals;
    double sum = 0.0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i <= intervals; i += blockDim.x * gridDim.x)
        sum += f(which, i * h) * (i == 0 || i == intervals ? 1 : 2 + 2 * (i & 1));
    partial[threadIdx.x] = sum;
    __syncthreads();
    for (int s = blockDim.x / 2; s > 0; s /= 2)
    {
        if (threadIdx.x < s)
            partial[threadIdx.x] += partial[threadIdx.x + s];
        __syncthreads();
    }
    if (threadIdx.x == 0)
        atomicAdd(result, partial[0] * h / 3.0);
}

int main()
{
    int devices = 0;
    cudaGetDeviceCount(&devices);
    cudaDeviceProp prop;
    if (devices == 0 || cudaSetDevice(0) != cudaSuccess || cudaGetDeviceProperties(&prop, 0) != cudaSuccess)
    {
        cerr << "no CUDA device" << endl;
        return 1;
    }
    cout << "warp size " << prop.warpSize << endl;

    double results[INTEGRANDS] = {}, *gpuResults;
    cudaMalloc(&gpuResults, sizeof(results));
    cudaMemcpy(gpuResults, results, sizeof(results), cudaMemcpyHostToDevice);
    for (int k = 0; k < INTEGRANDS; k++)
        simpson<<<3, 64>>>(Integrand(k), 400, gpuResults + k);
    cudaMemcpy(results, gpuResults, sizeof(results), cudaMemcpyDeviceToHost);
    for (int k = 0; k < INTEGRANDS; k++)
        cout << "integral " << k << " = " << fixed << setprecision(9) << results[k] << endl;
    cudaFree(gpuResults);
    return 0;
}
