// A block of 32 x 8 threads transposes a 32 x 32 tile. It
// turns the tile in shared memory, so that both its
// global reads and its global writes run along rows.

__global__ void noBarrier(int* out, const int* in,
                          int n) {
    __shared__ int tile[32][32];
    int left = 32 * blockIdx.x, top = 32 * blockIdx.y;
    int x = threadIdx.x;
    for (int y = threadIdx.y; y < 32; y += 8)
        tile[y][x] = in[(top + y) * n + left + x];

    for (int y = threadIdx.y; y < 32; y += 8)
        out[(left + y) * n + top + x] = tile[x][y];
}

__global__ void conflicts(int* out, const int* in,
                          int n) {
    __shared__ int tile[32][32];
    int left = 32 * blockIdx.x, top = 32 * blockIdx.y;
    int x = threadIdx.x;
    for (int y = threadIdx.y; y < 32; y += 8)
        tile[y][x] = in[(top + y) * n + left + x];
    __syncthreads();
    for (int y = threadIdx.y; y < 32; y += 8)
        out[(left + y) * n + top + x] = tile[x][y];
}

__global__ void padded(int* out, const int* in, int n) {
    __shared__ int tile[32][33]; // one column is not used
    int left = 32 * blockIdx.x, top = 32 * blockIdx.y;
    int x = threadIdx.x;
    for (int y = threadIdx.y; y < 32; y += 8)
        tile[y][x] = in[(top + y) * n + left + x];
    __syncthreads();
    for (int y = threadIdx.y; y < 32; y += 8)
        out[(left + y) * n + top + x] = tile[x][y];
}

// Set-up and reference.

__global__ void count(int* cells, int down, int across) {
    int row = blockIdx.x, column = threadIdx.x;
    cells[row * blockDim.x + column] =
        1 + row * down + column * across;
}
