// Explicit heat diffusion in a cube: a 7-point stencil, 3D blocks in a 3D grid, parameters passed by value.
#include <cstdio>
#include <utility>

#ifndef SIDE
#error "compile with -DSIDE=n"
#endif

struct Box {
    int nx, ny, nz;
    float alpha;
    __host__ __device__ int at(int x, int y, int z) const { return (z * ny + y) * nx + x; }
    __device__ bool holds(int x, int y, int z) const { return x < nx && y < ny && z < nz; }
};

__device__ int3 where() {
    return make_int3(blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y,
                     blockIdx.z * blockDim.z + threadIdx.z);
}

__global__ void ignite(Box box, float* t) {
    auto [x, y, z] = where();
    if (box.holds(x, y, z)) t[box.at(x, y, z)] = x == box.nx / 2 && y == box.ny / 2 && z == box.nz / 2 ? 4096.f : 0.f;
}

__global__ void diffuse(const Box box, const float* t, float* next) {
    auto [x, y, z] = where();
    if (!box.holds(x, y, z)) return;
    auto clamped = [&](int i, int j, int k) {
        return __ldg(&t[box.at(max(0, min(i, box.nx - 1)), max(0, min(j, box.ny - 1)), max(0, min(k, box.nz - 1)))]);
    };
    float around = clamped(x - 1, y, z) + clamped(x + 1, y, z) + clamped(x, y - 1, z) + clamped(x, y + 1, z) +
                   clamped(x, y, z - 1) + clamped(x, y, z + 1);
    next[box.at(x, y, z)] = clamped(x, y, z) * (1 - 6 * box.alpha) + box.alpha * around;
}

int main() {
    constexpr Box box{SIDE, SIDE - 2, SIDE - 3, 0.125f};
    constexpr int cells = box.nx * box.ny * box.nz;
    float *now, *later;
    cudaMalloc(&now, cells * sizeof(float));
    cudaMalloc(&later, cells * sizeof(float));
    const dim3 threads(8, 4, 2), blocks((box.nx + 7) / 8, (box.ny + 3) / 4, (box.nz + 1) / 2);
    ignite<<<blocks, threads>>>(box, now);
    for (int step = 0; step < 4; ++step) {
        diffuse<<<blocks, threads>>>(box, now, later);
        std::swap(now, later);
    }
    static float t[cells];
    cudaMemcpy(t, now, sizeof t, cudaMemcpyDeviceToHost);
    double energy = 0;
    for (float cell : t) energy += cell;
    for (int y = 0; y < box.ny; ++y, puts(""))
        for (int x = 0; x < box.nx; ++x) printf("%4.0f", t[box.at(x, y, box.nz / 2)]);
    printf("energy %.1f\n", energy);
}
