// Copies a to b through scratch, `width` cells a thread.

__global__ void twoLoops(const int* a, int* b,
                         int* scratch, int width) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    int* row = scratch + threadIdx.x * width;
    for (int i = 0; i < width; i++)
        row[i] = a[id * width + i];
    for (int i = 0; i < width; i++)
        b[id * width + i] = row[i];
}

// a and b have n cells. The grid has a block to spare.
__global__ void firstAttempt(const int* a, int* b,
                             int* scratch, int width,
                             int n) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    if (id >= n)
        return;
    int* row = scratch + threadIdx.x * width;
    for (int i = 0; i < width; i++)
        row[i] = a[id * width + i];
    for (int i = 0; i < width; i++)
        b[id * width + i] = row[i];
}

__global__ void oneLoop(const int* a, int* b,
                        int* scratch, int width) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    int* row = scratch + threadIdx.x * width;
    for (int i = 0; i < width; i++) {
        row[i] = a[id * width + i];
        b[id * width + i] = row[i];
    }
}

__global__ void withBarrier(const int* a, int* b,
                            int* scratch, int width) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    int* row = scratch + threadIdx.x * width;
    for (int i = 0; i < width; i++)
        row[i] = a[id * width + i];
    __syncthreads();
    for (int i = 0; i < width; i++)
        b[id * width + i] = row[i];
}

// Launched once for each part, with one block.
__global__ void oneBlock(const int* a, int* b,
                         int* scratch, int width,
                         int part) {
    int id = part * blockDim.x + threadIdx.x;
    int* row = scratch + threadIdx.x * width;
    for (int i = 0; i < width; i++)
        row[i] = a[id * width + i];
    for (int i = 0; i < width; i++)
        b[id * width + i] = row[i];
}

__global__ void perBlock(const int* a, int* b,
                         int* scratch, int width) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    int* row = scratch + id * width;
    for (int i = 0; i < width; i++)
        row[i] = a[id * width + i];
    for (int i = 0; i < width; i++)
        b[id * width + i] = row[i];
}

__global__ void inShared(const int* a, int* b, int width) {
    extern __shared__ int local[];
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    int* row = local + threadIdx.x * width;
    for (int i = 0; i < width; i++)
        row[i] = a[id * width + i];
    for (int i = 0; i < width; i++)
        b[id * width + i] = row[i];
}

// Launched with no more blocks than the device holds.
__global__ void gridStride(const int* a, int* b,
                           int* scratch, int width,
                           int rows) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    int* row = scratch + id * width;
    for (; id < rows; id += gridDim.x * blockDim.x) {
        for (int i = 0; i < width; i++)
            row[i] = a[id * width + i];
        for (int i = 0; i < width; i++)
            b[id * width + i] = row[i];
    }
}

// Set-up and reference.

__global__ void countUp(int* cells, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        cells[i] = i;
}
