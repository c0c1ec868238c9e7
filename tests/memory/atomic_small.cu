// cuda::atomic on 1- and 2-byte cells beside plain neighbours. Race-free in C++.
#include <cstdio>
#include <cstdint>
#include <cstring>
#include <cstdlib>
#define DONE() std::printf("end: %s\n", cudaGetErrorName(cudaDeviceSynchronize()))
#include <cuda/atomic>
struct Slot {
    unsigned short hits;
    unsigned short owner;
};
__global__ void run(Slot* s, unsigned char* marks) {
    if (blockIdx.x == 0)
        cuda::atomic_ref<unsigned short, cuda::thread_scope_device>(s->hits).fetch_add(1, cuda::memory_order_relaxed);
    else if (threadIdx.x == 0)
        s->owner = 7;
    cuda::atomic_ref<unsigned char, cuda::thread_scope_device>(marks[threadIdx.x])
        .fetch_add(1, cuda::memory_order_relaxed);
}
int main() {
    Slot* s;
    unsigned char* m;
    cudaMalloc(&s, 4);
    cudaMalloc(&m, 10);
    cudaMemset(s, 0, 4);
    cudaMemset(m, 0, 10);
    run<<<2, 10>>>(s, m);
    DONE();
    Slot h;
    unsigned char hm[10];
    cudaMemcpy(&h, s, 4, cudaMemcpyDeviceToHost);
    cudaMemcpy(hm, m, 10, cudaMemcpyDeviceToHost);
    printf("hits %d owner %d marks", h.hits, h.owner);
    for (int v : hm)
        printf(" %d", v);
    puts("");
}
