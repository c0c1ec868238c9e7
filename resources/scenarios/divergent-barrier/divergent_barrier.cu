// Each block adds the two halves of its row, and writes
// the sums out twice, side by side.

extern __shared__ int cells[];

__global__ void divergent(int* out, const int* in) {
    int t = threadIdx.x, half = blockDim.x / 2;
    int i = blockIdx.x * blockDim.x + t;
    cells[t] = in[i];
    if (t < half) {
        __syncthreads(); // half the block
        cells[t] += cells[t + half];
    }
    __syncthreads();
    out[i] = cells[t % half];
}

__global__ void hoisted(int* out, const int* in) {
    int t = threadIdx.x, half = blockDim.x / 2;
    int i = blockIdx.x * blockDim.x + t;
    cells[t] = in[i];
    __syncthreads();
    if (t < half)
        cells[t] += cells[t + half];
    __syncthreads();
    out[i] = cells[t % half];
}

// Set-up and reference.

__global__ void count(int* in) {
    int t = threadIdx.x;
    in[blockIdx.x * blockDim.x + t] = blockIdx.x + t + 1;
}

__global__ void pairSums(int* out, const int* in) {
    int t = threadIdx.x, half = blockDim.x / 2;
    const int* row = in + blockIdx.x * blockDim.x;
    out[blockIdx.x * blockDim.x + t] =
        row[t % half] + row[t % half + half];
}
