// Which calls hand over what a kernel printed.
#include <cstdio>

__global__ void say(int number) { printf("kernel %d\n", number); }

#define TRY(...) (say<<<1, 1>>>(__LINE__), std::puts("before " #__VA_ARGS__), __VA_ARGS__, std::puts("after"), cudaDeviceSynchronize())

int main() {
    int host = 0, *first, *second, *pinned;
    cudaEvent_t event;
    cudaStream_t stream;
    cudaMalloc(&first, 4);
    cudaMalloc(&second, 4);
    cudaMallocHost(&pinned, 4);
    cudaEventCreate(&event);
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    TRY(cudaDeviceSynchronize());
    TRY(cudaStreamSynchronize(nullptr));
    TRY((cudaEventRecord(event), cudaEventSynchronize(event)));
    TRY(cudaMemcpy(first, &host, 4, cudaMemcpyHostToDevice));
    TRY(cudaMemcpy(&host, first, 4, cudaMemcpyDeviceToHost));
    TRY(cudaMemcpy(second, first, 4, cudaMemcpyDeviceToDevice));
    TRY(cudaMemset(first, 0, 4));
    TRY(cudaMemcpyAsync(pinned, first, 4, cudaMemcpyDeviceToHost));
    TRY(cudaFree(first));
    TRY(cudaFreeHost(pinned));
    TRY(cudaDeviceReset());
    say<<<1, 1>>>(0);
    std::puts("the end");
}
