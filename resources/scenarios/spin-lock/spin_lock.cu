// Each block adds its row of parts to totals. Thread 0
// takes a lock for its block, so that blocks take turns.

__global__ void noFences(int* totals, const int* parts,
                         int* lock) {
    int t = threadIdx.x;
    int part = parts[blockIdx.x * blockDim.x + t];
    if (t == 0)
        while (atomicCAS(lock, 0, 1) != 0) {}
    __syncthreads();

    totals[t] += part;

    __syncthreads();
    if (t == 0)
        atomicExch(lock, 0);
}

__global__ void fenced(int* totals, const int* parts,
                       int* lock) {
    int t = threadIdx.x;
    int part = parts[blockIdx.x * blockDim.x + t];
    if (t == 0) {
        while (atomicCAS(lock, 0, 1) != 0) {}
        __threadfence(); // see the last holder's writes
    }
    __syncthreads();

    totals[t] += part;

    __syncthreads();
    if (t == 0) {
        __threadfence(); // publish this block's writes
        atomicExch(lock, 0);
    }
}

// Set-up and reference.

__global__ void fillParts(int* parts) {
    int k = blockIdx.x, t = threadIdx.x;
    parts[k * blockDim.x + t] = k + t + 1;
}

__global__ void addAlone(int* totals, const int* parts,
                         int blocks) {
    int t = threadIdx.x;
    for (int k = 0; k < blocks; k++)
        totals[t] += parts[k * blockDim.x + t];
}
