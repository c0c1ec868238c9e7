// Each block turns its row into running totals. In each
// round, a cell adds the one d places to its left.

extern __shared__ int sums[];

__global__ void oneBarrier(int* out, const int* in) {
    int t = threadIdx.x, n = blockDim.x;
    sums[t] = in[blockIdx.x * n + t];
    for (int d = 1; d < n; d *= 2) {
        __syncthreads();
        if (t >= d)
            sums[t] += sums[t - d];
    }
    out[blockIdx.x * n + t] = sums[t];
}

__global__ void twoBarriers(int* out, const int* in) {
    int t = threadIdx.x, n = blockDim.x;
    sums[t] = in[blockIdx.x * n + t];
    for (int d = 1; d < n; d *= 2) {
        __syncthreads(); // all have written
        int left = t >= d ? sums[t - d] : 0;
        __syncthreads(); // all have read
        sums[t] += left;
    }
    out[blockIdx.x * n + t] = sums[t];
}

__global__ void doubleBuffer(int* out, const int* in) {
    int t = threadIdx.x, n = blockDim.x;
    int from = 0, to = n;
    sums[t] = in[blockIdx.x * n + t];
    for (int d = 1; d < n; d *= 2) {
        __syncthreads();
        int left = t >= d ? sums[from + t - d] : 0;
        sums[to + t] = sums[from + t] + left;
        from = to;
        to = n - to;
    }
    out[blockIdx.x * n + t] = sums[from + t];
}

// Set-up and reference: ones add up to 1, 2, 3, ...

__global__ void ramp(int* rows, int slope) {
    int t = threadIdx.x;
    rows[blockIdx.x * blockDim.x + t] = 1 + slope * t;
}
