// A 2D grid adds 1 to every pixel of a w x h image of
// zeros. Each pixel should be visited exactly once.

__global__ void wrongStep(int* image, int w, int h) {
    int x = blockIdx.x * gridDim.x + threadIdx.x;
    int y = blockIdx.y * gridDim.y + threadIdx.y;
    if (x < w && y < h)
        image[y * w + x] += 1;
}

__global__ void unguarded(int* image, int w) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    image[y * w + x] += 1;
}

__global__ void guarded(int* image, int w, int h) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < w && y < h)
        image[y * w + x] += 1;
}

// Reference.

__global__ void allOnes(int* image) {
    image[blockIdx.x * blockDim.x + threadIdx.x] = 1;
}
