/*
 * Monte Carlo with cuRAND's device API: pi from XORWOW states kept in global memory,
 * and the price of a call option from Philox normals.
 */
#include <stdio.h>
#include <curand_kernel.h>

#define THREADS 32
#define BLOCKS 2
#define TRIALS 50

__global__ void setup_kernel(curandState *state, unsigned long long seed)
{
    int id = threadIdx.x + blockIdx.x * blockDim.x;
    curand_init(seed, id, 0, &state[id]);
}

__global__ void darts_kernel(curandState *state, unsigned long long *hits)
{
    int id = threadIdx.x + blockIdx.x * blockDim.x;
    curandState localState = state[id];
    unsigned long long inside = 0;
    for (int i = 0; i < TRIALS; i++) {
        float x = curand_uniform(&localState);
        float y = curand_uniform(&localState);
        inside += x * x + y * y <= 1.0f;
    }
    state[id] = localState;
    atomicAdd(hits, inside);
}

__global__ void option_kernel(float *payoff)
{
    int id = threadIdx.x + blockIdx.x * blockDim.x;
    curandStatePhilox4_32_10_t rng;
    curand_init(7, id, 0, &rng);
    float sum = 0.0f;
    for (int i = 0; i < 8; i++)
        sum += fmaxf(100.0f * expf(0.03f + 0.2f * curand_normal(&rng)) - 100.0f, 0.0f);
    payoff[id] = sum / 8;
}

int main(int argc, char *argv[])
{
    curandState *devStates;
    unsigned long long *devHits, hits;
    float *devPayoff, payoff[BLOCKS * THREADS], price = 0;
    cudaMalloc((void **)&devStates, BLOCKS * THREADS * sizeof(curandState));
    cudaMalloc((void **)&devHits, sizeof(hits));
    cudaMalloc((void **)&devPayoff, sizeof(payoff));
    cudaMemset(devHits, 0, sizeof(hits));

    setup_kernel<<<BLOCKS, THREADS>>>(devStates, 1234);
    for (int round = 1; round <= 2; round++) {
        darts_kernel<<<BLOCKS, THREADS>>>(devStates, devHits);
        cudaMemcpy(&hits, devHits, sizeof(hits), cudaMemcpyDeviceToHost);
        printf("%llu hits, pi is about %.3f\n", hits, 4.0 * hits / (round * BLOCKS * THREADS * TRIALS));
    }
    option_kernel<<<BLOCKS, THREADS>>>(devPayoff);
    cudaMemcpy(payoff, devPayoff, sizeof(payoff), cudaMemcpyDeviceToHost);
    for (int i = 0; i < BLOCKS * THREADS; i++)
        price += payoff[i] / (BLOCKS * THREADS);
    printf("the option pays about %.2f\n", price);
    return 0;
}
