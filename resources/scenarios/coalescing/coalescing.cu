// Global memory moves in sectors of 32 bytes. A warp's 32
// floats need 4 sectors if adjacent, and at worst 32.

__global__ void strided(float* cells, int stride) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    cells[i * stride] += 1;
}

struct Particle {
    float x, y, z, mass;
};

__global__ void moveStructs(Particle* particles) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    particles[i].x += 1;
}

// All n values of x, then all of y, z and mass.
__global__ void moveArrays(float* fields) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float* x = fields;
    x[i] += 1;
}

// Reference: marks every stride-th cell below end.

__global__ void mark(float* cells, int stride, int end) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    cells[i] = i % stride == 0 && i < end;
}
