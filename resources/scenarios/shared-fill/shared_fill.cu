// 256 threads store ones into the first 64 rows of 81 KB
// of shared memory. A row is 128 floats.

extern __shared__ __align__(16) float rows[];

__device__ void fill() {
    int t = threadIdx.x;
    float4 ones = make_float4(1, 1, 1, 1);
    for (int i = 0; i < 4; i++) {
        float* row = rows + (4 * (t % 16) + i) * 128;
        *(float4*)&row[4 * (t / 16)] = ones;
        *(float4*)&row[4 * (t / 16) + 64] = ones;
    }
}

__global__ void printRows(int rowCount) {
    fill();
    __syncthreads();
    if (threadIdx.x == 0)
        for (int i = 0; i < rowCount * 128; i++)
            if (rows[i] != 0)
                printf("cell %d is set\n", i);
}

__global__ void copyOut(float* out) {
    fill();
    __syncthreads();
    for (int i = threadIdx.x; i < 64 * 128; i += 256)
        out[i] = rows[i];
}

// Reference.

__global__ void allOnes(float* out) {
    out[blockIdx.x * blockDim.x + threadIdx.x] = 1;
}
