// Each block rotates its row by one cell, through shared
// memory: a thread takes its right neighbor's number.

extern __shared__ int cells[];

__global__ void noBarrier(int* out, const int* in) {
    int t = threadIdx.x, n = blockDim.x;
    cells[t] = in[blockIdx.x * n + t];

    out[blockIdx.x * n + t] = cells[(t + 1) % n];
}

__global__ void withFence(int* out, const int* in) {
    int t = threadIdx.x, n = blockDim.x;
    cells[t] = in[blockIdx.x * n + t];
    __threadfence_block();
    out[blockIdx.x * n + t] = cells[(t + 1) % n];
}

__global__ void withBarrier(int* out, const int* in) {
    int t = threadIdx.x, n = blockDim.x;
    cells[t] = in[blockIdx.x * n + t];
    __syncthreads();
    out[blockIdx.x * n + t] = cells[(t + 1) % n];
}

// Set-up and reference.

__global__ void count(int* row, int shift) {
    int t = threadIdx.x, n = blockDim.x;
    row[blockIdx.x * n + t] =
        100 + blockIdx.x + (t + shift) % n;
}
