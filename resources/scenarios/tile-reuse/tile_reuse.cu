// c = a * b for n x n matrices. A block computes one tile
// of c, from one tile of a and one of b at a time.

constexpr int T = 8;

__global__ void oneBarrier(float* c, const float* a,
                           const float* b, int n) {
    __shared__ float tileA[T][T], tileB[T][T];
    int x = threadIdx.x, column = blockIdx.x * T + x;
    int y = threadIdx.y, row = blockIdx.y * T + y;
    float sum = 0;
    for (int k = 0; k < n; k += T) {
        tileA[y][x] = a[row * n + k + x];
        tileB[y][x] = b[(k + y) * n + column];
        __syncthreads();
        for (int i = 0; i < T; i++)
            sum += tileA[y][i] * tileB[i][x];
    }
    c[row * n + column] = sum;
}

__global__ void twoBarriers(float* c, const float* a,
                            const float* b, int n) {
    __shared__ float tileA[T][T], tileB[T][T];
    int x = threadIdx.x, column = blockIdx.x * T + x;
    int y = threadIdx.y, row = blockIdx.y * T + y;
    float sum = 0;
    for (int k = 0; k < n; k += T) {
        tileA[y][x] = a[row * n + k + x];
        tileB[y][x] = b[(k + y) * n + column];
        __syncthreads(); // all have written
        for (int i = 0; i < T; i++)
            sum += tileA[y][i] * tileB[i][x];
        __syncthreads(); // all have read
    }
    c[row * n + column] = sum;
}

__global__ void doubleBuffer(float* c, const float* a,
                             const float* b, int n) {
    __shared__ float tileA[2][T][T], tileB[2][T][T];
    int x = threadIdx.x, column = blockIdx.x * T + x;
    int y = threadIdx.y, row = blockIdx.y * T + y;
    float sum = 0;
    for (int k = 0, now = 0; k < n; k += T, now ^= 1) {
        tileA[now][y][x] = a[row * n + k + x];
        tileB[now][y][x] = b[(k + y) * n + column];
        __syncthreads();
        for (int i = 0; i < T; i++)
            sum += tileA[now][y][i] * tileB[now][i][x];
    }
    c[row * n + column] = sum;
}

// Set-up and reference. Small whole numbers keep every
// sum exact, in any order.

__global__ void fillInputs(float* a, float* b) {
    int row = blockIdx.x, column = threadIdx.x;
    a[row * blockDim.x + column] = 1 + (row + column) / 8;
    b[row * blockDim.x + column] = 1 + row + column;
}

__global__ void product(float* c, const float* a,
                        const float* b, int n) {
    int row = blockIdx.x, column = threadIdx.x;
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}
