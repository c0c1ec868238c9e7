// Each thread sums four numbers, and adds its part to *sum.

__device__ float partOf(const float* data, int id) {
    const float* four = data + 4 * id;
    return four[0] + four[1] + four[2] + four[3];
}

__global__ void racy(const float* data, float* sum) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    float part = partOf(data, id);
    *sum += part;
}

__global__ void busyWait(const float* data, float* sum) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    float part = partOf(data, id);
    int wait = 40 * (id % 4);
    while (wait--) {}
    *sum += part;
}

__global__ void sleepFirst(const float* data, float* sum) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    float part = partOf(data, id);
    if (id % 2 == 1)
        __nanosleep(100000);
    *sum += part;
}

__global__ void noBarrier(const float* data, float* sum,
                          float* parts) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    parts[id] = partOf(data, id);

    if (threadIdx.x == 0) {
        float total = 0;
        for (int i = blockDim.x - 1; i >= 0; i--)
            total += parts[id + i];
        atomicAdd(sum, total); // once a block
    }
}

__global__ void partials(const float* data, float* sum,
                         float* parts) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    parts[id] = partOf(data, id);
    __syncthreads();
    if (threadIdx.x == 0) {
        float total = 0;
        for (int i = blockDim.x - 1; i >= 0; i--)
            total += parts[id + i];
        atomicAdd(sum, total); // once a block
    }
}

__global__ void atomic(const float* data, float* sum) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    float part = partOf(data, id);
    atomicAdd(sum, part);
}

__global__ void tree(const float* data, float* sum) {
    extern __shared__ float level[];
    int t = threadIdx.x;
    level[t] = partOf(data, blockIdx.x * blockDim.x + t);
    for (int n = blockDim.x; n > 1; n = (n + 1) / 2) {
        __syncthreads();
        if (t < n / 2)
            level[t] += level[t + (n + 1) / 2];
    }
    if (t == 0)
        atomicAdd(sum, level[0]); // once a block
}

// Set-up and reference. The numbers wrap so that every
// sum stays below 2^24, where floats are exact.

__global__ void fillData(float* data, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        data[i] = i % 1024;
}

__global__ void sumAlone(const float* data, float* sum,
                         int n) {
    float total = 0;
    for (int i = 0; i < n; i++)
        total += data[i];
    *sum = total;
}
