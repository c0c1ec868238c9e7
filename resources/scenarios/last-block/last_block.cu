// Each block counts its positive numbers into parts. The
// block that finishes last adds the parts up.

__device__ int countPositive(const int* data) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    return __syncthreads_count(data[id] > 0);
}

__global__ void noFence(const int* data, int* parts,
                        int* done, int* total) {
    int count = countPositive(data);
    if (threadIdx.x != 0)
        return;
    parts[blockIdx.x] = count;

    if (atomicAdd(done, 1) == gridDim.x - 1) {
        int sum = 0;
        for (int k = 0; k < gridDim.x; k++)
            sum += parts[k];
        *total = sum;
    }
}

__global__ void writerFence(const int* data, int* parts,
                            int* done, int* total) {
    int count = countPositive(data);
    if (threadIdx.x != 0)
        return;
    parts[blockIdx.x] = count;
    __threadfence(); // the part, then the ticket
    if (atomicAdd(done, 1) == gridDim.x - 1) {
        int sum = 0;
        for (int k = 0; k < gridDim.x; k++)
            sum += parts[k];
        *total = sum;
    }
}

__global__ void bothFences(const int* data, int* parts,
                           int* done, int* total) {
    int count = countPositive(data);
    if (threadIdx.x != 0)
        return;
    parts[blockIdx.x] = count;
    __threadfence(); // the part, then the ticket
    if (atomicAdd(done, 1) == gridDim.x - 1) {
        __threadfence(); // the ticket, then the parts
        int sum = 0;
        for (int k = 0; k < gridDim.x; k++)
            sum += parts[k];
        *total = sum;
    }
}

// Set-up and reference.

__global__ void fillData(int* data) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    data[id] = id % 101 * (id % 103) % 19 - 8;
}

__global__ void countAll(const int* data, int* total) {
    if (data[blockIdx.x * blockDim.x + threadIdx.x] > 0)
        atomicAdd(total, 1);
}
