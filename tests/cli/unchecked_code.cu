// Kernels that do what no check covers. The argument picks one.
#include <cstring>

__device__ int sumTo(const int* cells, int count) {
    int own[8] = {cells[count % 2], 2}; return count == 0 ? own[0] : 3 * sumTo(own, count - 1) + sumTo(own, count / 2);
}
__global__ void recursion(int* out, int count) {
    int cells[8];
    for (int i = 0; i < count; ++i)
        cells[i] = i;
    out[threadIdx.x] = sumTo(cells, count);
}
__global__ void largeArray(int* out, int count) {
    int cells[9000];
    for (int i = 0; i < count; ++i)
        cells[i] = i;
    out[threadIdx.x] = cells[count / 2] + 1;
}
__global__ void absentLane(int* out, int count) {
    int cells[8] = {};
    cells[count] = __shfl_down_sync(0xffff, count, 8);
    out[threadIdx.x] = cells[count / 2];
}

struct alignas(8) Pair { int set, unset; };
__global__ void setHalves(Pair* pairs) { pairs[blockIdx.x * 256 + threadIdx.x].set = 1; }
__global__ void copyPairs(Pair* to, const Pair* from) { to[blockIdx.x * 256 + threadIdx.x] = from[blockIdx.x * 256 + threadIdx.x]; }

__global__ void folded(int* out, int count) {
    int low[2] = {count, count}, high[2] = {count, count};
    float factor;
    out[threadIdx.x] = low[2] + high[0] + factor * 2;
}

struct Cell { unsigned alive : 1, age : 7; };
__global__ void readAges(const Cell* cells, int* out) { out[threadIdx.x] = cells[threadIdx.x].age; }
__global__ void setAlive(Cell* cells) { cells[threadIdx.x].alive = 1; }
__global__ void pickByte(const unsigned* words, int* out, int byte) { *out = words[0] >> 8 * byte & 0xff; }
__global__ void sharedTail(int* out, int count) {
    __shared__ int4 tile[16];
    tile[threadIdx.x].x = 1;
    __syncthreads();
    const int4 four = tile[15 - threadIdx.x];
    out[threadIdx.x] = four.x + 1;
    if (threadIdx.x < count) out[threadIdx.x] += four.w;
}

#define RUN(kernel) if (strcmp(argv[1], #kernel) == 0) kernel<<<1, 16>>>(out, 4)

int main(int, char** argv) {
    int* out;
    cudaMalloc(&out, 16 * sizeof(int));
    RUN(recursion);
    RUN(largeArray);
    RUN(absentLane);
    RUN(folded);
    RUN(sharedTail);
    if (strcmp(argv[1], "largeCopy") == 0) {
        Pair *from, *to;
        cudaMalloc(&from, sizeof(Pair) << 20);
        cudaMalloc(&to, sizeof(Pair) << 20);
        setHalves<<<4096, 256>>>(from);
        copyPairs<<<4096, 256>>>(to, from);
    }
    if (strcmp(argv[1], "bitField") == 0) {
        setAlive<<<1, 8>>>((Cell*)out + 8);
        readAges<<<1, 8>>>((Cell*)out + 8, out);
    }
    if (strcmp(argv[1], "pickByte") == 0) {
        cudaMemset(out, 0, 3);
        pickByte<<<1, 1>>>((unsigned*)out, out + 1, 3);
    }
    cudaDeviceSynchronize();
}
