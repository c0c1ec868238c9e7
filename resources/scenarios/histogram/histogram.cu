// Each thread counts one number into one of 16 bins.

__global__ void plain(int* bins, const int* data) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    bins[data[i]] += 1;
}

__global__ void blockScope(int* bins, const int* data) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    atomicAdd_block(&bins[data[i]], 1);
}

__global__ void atomic(int* bins, const int* data) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    atomicAdd(&bins[data[i]], 1);
}

__global__ void privatized(int* bins, const int* data) {
    __shared__ int own[16];
    int t = threadIdx.x;
    if (t < 16)
        own[t] = 0;
    __syncthreads();
    atomicAdd(&own[data[blockIdx.x * blockDim.x + t]], 1);
    __syncthreads();
    if (t < 16)
        atomicAdd(&bins[t], own[t]);
}

// Set-up and reference. The sum of three dice from 0 to 5
// makes the middle bins the crowded ones.

__global__ void rollDice(int* data) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned x = (i + 1) * 2654435761u;
    x = (x ^ x >> 15) * 2246822519u >> 8;
    data[i] = x % 6 + x / 6 % 6 + x / 36 % 6;
}

__global__ void countAlone(int* bins, const int* data,
                           int n) {
    int count = 0;
    for (int i = 0; i < n; i++)
        count += data[i] == threadIdx.x;
    bins[threadIdx.x] = count;
}
