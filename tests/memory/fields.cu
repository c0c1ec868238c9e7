// Kernels that touch only some bytes or fields of what they load.
#include <cstdio>
#include <cuda/atomic>

struct Flags {
    unsigned long long low : 3, middle : 40, high : 9;
};
struct Small {
    unsigned char on : 1, level : 3;
    short tag;
};
__global__ void setBitFields(Flags* flags, Small* small, int* out, int value) {
    __shared__ Small tile[32];
    const int i = threadIdx.x;
    flags[i].low = 0;
    flags[i].middle = value;
    small[i].on = 1;
    tile[i].level = value;
    Small own;
    own.level = 2;
    own.on = value;
    __syncthreads();
    out[i] = tile[31 - i].level + own.level + flags[i].middle;
}
__global__ void countInBitField(Flags* fresh, unsigned* bitmap) {
    fresh[threadIdx.x].middle += 1;         // finds: uninitialized-read
    bitmap[threadIdx.x] |= 1U << blockDim.y; // finds: uninitialized-read
}

// As libraries write it by hand.
__device__ void addToShort(unsigned short* cell, unsigned short value) {
    unsigned* word = (unsigned*)((char*)cell - ((size_t)cell & 2));
    const bool isHigh = (size_t)cell & 2;
    unsigned old = *word, assumed;
    do {
        assumed = old;
        const unsigned sum = ((isHigh ? old >> 16 : old) + value) & 0xffff;
        old = atomicCAS(word, assumed, isHigh ? (old & 0xffff) | sum << 16 : (old & 0xffff0000) | sum);
    } while (old != assumed);
}
__device__ void setBitsOfByte(unsigned char* cell, unsigned bits) {
    atomicOr((unsigned*)((size_t)cell & ~size_t{3}), bits << 8 * ((size_t)cell & 3));
}
__global__ void besideNeighbours(unsigned short* shorts, unsigned char* bytes) {
    if (blockIdx.x == 0) {
        addToShort(&shorts[1], 1);
        setBitsOfByte(&bytes[2], 1 << threadIdx.x % 8);
    } else if (threadIdx.x == 0) {
        shorts[0] = 5;
        bytes[1] = 6;
    }
}
using ByteRef = cuda::atomic_ref<unsigned char, cuda::thread_scope_device>;
__global__ void passByByteFlag(unsigned char* flags, unsigned char* fresh, int* data) {
    if (blockIdx.x == 0) {
        data[0] = 7;
        ByteRef(flags[2]).store(1, cuda::memory_order_release);
        flags[3] = 9;
        ByteRef(fresh[1]).store(1, cuda::memory_order_relaxed);
    } else {
        while (ByteRef(flags[2]).load(cuda::memory_order_acquire) == 0) {
        }
        data[1] = data[0];
    }
}
__global__ void raceOnOwnByte(unsigned char* bytes, unsigned char* fresh) {
    if (blockIdx.x == 0)
        ByteRef(bytes[1]).fetch_add(1, cuda::memory_order_relaxed); // finds: race
    else
        bytes[1] = 3; // finds: race
    ByteRef(fresh[blockIdx.x]).fetch_add(1, cuda::memory_order_relaxed); // finds: uninitialized-read
}

struct Large {
    int visits;
    float weights[100];
    char kind;
    double scale;
    int unset;
};
__global__ void fillLarge(Large* large) {
    for (int i = 0; i < 100; ++i)
        large->weights[i] = i;
    large->kind = 1;
    large->scale = 2;
    large->visits = 0;
}
__global__ void copyLarge(Large* large, float* out, int count) {
    const Large own = *large; // finds: race (optimized)
    float sum = 0;
    for (int i = 0; i < count; ++i)
        sum += own.weights[i];
    out[threadIdx.x] = sum * own.scale;
    if (threadIdx.x == 5)
        large->visits = 1; // finds: race (optimized)
}
__global__ void cloneLarge(const Large* large, Large* copy) {
    *copy = *large;
}
__global__ void raceOnUsedField(Large* large, float* out) {
    const Large own = *large; // finds: race (as-written)
    out[threadIdx.x] = own.scale;
    if (threadIdx.x == 5)
        large->scale = 1; // finds: race (as-written)
}
struct Pair {
    int key, hits;
};
__global__ void copyBesideArray(Pair* pair, int* out, int at) {
    int table[8];
    for (int i = 0; i < 8; ++i)
        table[i] = i * at;
    const Pair own = *pair;
    out[threadIdx.x] = table[at] + own.key;
    if (threadIdx.x == 5)
        pair->hits = 1;
}

template <typename T>
T* fresh(int count) {
    T* cells;
    cudaMalloc(&cells, count * sizeof(T));
    return cells;
}
template <typename T>
T* zeros(int count) {
    T* cells = fresh<T>(count);
    cudaMemset(cells, 0, count * sizeof(T));
    return cells;
}

int main() {
    int* out = fresh<int>(32);
    setBitFields<<<1, 32>>>(fresh<Flags>(32), fresh<Small>(32), out, 1);
    countInBitField<<<1, 32>>>(fresh<Flags>(32), fresh<unsigned>(32));
    besideNeighbours<<<2, 8>>>(zeros<unsigned short>(2), zeros<unsigned char>(3));
    passByByteFlag<<<2, 1>>>(zeros<unsigned char>(4), fresh<unsigned char>(2), out);
    raceOnOwnByte<<<2, 1>>>(zeros<unsigned char>(4), fresh<unsigned char>(2));
    Large* large = fresh<Large>(2);
    fillLarge<<<1, 1>>>(large);
    copyLarge<<<1, 8>>>(large, fresh<float>(8), 100);
    cloneLarge<<<1, 1>>>(large, large + 1);
    raceOnUsedField<<<1, 8>>>(large, fresh<float>(8));
    copyBesideArray<<<1, 8>>>(zeros<Pair>(1), out, 3);
    printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
}
