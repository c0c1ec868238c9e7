// Ways of never coming to an end. The argument picks one.
#include <cstdio>
#include <cstring>

#include <unistd.h>

__global__ void mark(int* cell) { *cell = 1; }
__global__ void chatter() { for (unsigned line = 0;; ++line) printf("line %u\n", line); }
__global__ void say() { printf("%1000d\n", threadIdx.x); }
__global__ void hang(volatile int* cell) { while (*cell == 1) {} }

int descend(volatile int* above) {
    volatile int here = *above + 1;
    return here == 0 ? 0 : descend(&here) + here;
}

int main(int, char** argv) {
    const auto asked = [argv](const char* action) { return std::strcmp(argv[1], action) == 0; };
    int* cell;
    cudaMalloc(&cell, sizeof(int));
    mark<<<1, 1>>>(cell);
    cudaDeviceSynchronize();

    if (volatile int depth = 0; asked("recurse"))
        return descend(&depth);
    while (asked("print"))
        std::printf("%200s\n", "again");
    if (asked("print-in-kernel"))
        chatter<<<1, 32>>>();
    if (asked("print-in-launches")) {
        for (int round = 0; round < 400; ++round)
            say<<<1, 128>>>();
        hang<<<1, 1>>>(cell);
    }
    while (asked("synchronize"))
        cudaDeviceSynchronize();
    if (asked("allocate")) {
        size_t free = 0, total = 0;
        cudaMemGetInfo(&free, &total);
        char* block;
        std::puts(cudaGetErrorName(cudaMalloc(&block, total + 1)));
        std::puts(cudaGetErrorName(cudaMalloc(&block, 64)));
    }
    // It starts a second process, and says with a file that both are there.
    if (asked("wait")) {
        if (fork() != 0)
            std::fclose(std::fopen(argv[2], "w"));
        sleep(600);
    }
    cudaDeviceSynchronize();
}
