// expect: none
// PTX ISA, "Release and Acquire Patterns": a release on M followed by a strong write on M is a release pattern.
// Race-free.
#include <cstdio>
#define DONE() std::printf("end: %s\n", cudaGetErrorName(cudaDeviceSynchronize()))
__device__ int data, flag, seen;
__global__ void run() {
    if (blockIdx.x == 0) {
        data = 42;
        asm volatile("st.release.gpu.s32 [%0], 1;" ::"l"(&flag) : "memory");
        asm volatile("st.relaxed.gpu.s32 [%0], 2;" ::"l"(&flag) : "memory");
    } else {
        int v;
        __nanosleep(5000);
        do
            asm volatile("ld.acquire.gpu.s32 %0, [%1];" : "=r"(v) : "l"(&flag) : "memory");
        while (v != 2);
        seen = data;
        printf("%d\n", seen);
    }
}
int main() {
    run<<<2, 1>>>();
    DONE();
}
