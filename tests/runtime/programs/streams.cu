// A write and a read of one buffer, with what the argument names between them.
#include <cstdio>
#include <string>

__global__ void produce(int* cells) { cells[threadIdx.x] = threadIdx.x + 1; }
__global__ void consume(const int* cells, int* out) { out[threadIdx.x] = cells[threadIdx.x]; }

int main(int, char** argv) {
    const std::string order = argv[1];
    int *cells, *out, *other, *pinned;
    alignas(4096) static int page[1024];
    auto& host = reinterpret_cast<int(&)[32]>(page);
    cudaStream_t first, second, third, apart;
    cudaEvent_t event;
    cudaMalloc(&cells, sizeof host);
    cudaMalloc(&out, sizeof host);
    order == "free-to-pool" ? cudaMallocAsync(&other, sizeof host, nullptr) : cudaMalloc(&other, sizeof host);
    cudaMallocHost(&pinned, sizeof host);
    cudaStreamCreate(&first);
    cudaStreamCreate(&second);
    cudaStreamCreate(&third);
    cudaStreamCreateWithFlags(&apart, cudaStreamNonBlocking);
    cudaEventCreate(&event);
    cudaMemset(other, 0, sizeof host);
    cudaDeviceSynchronize();

    if (order == "registered-copy")
        cudaHostRegister(page, sizeof page, cudaHostRegisterDefault);
    if (order == "early-event" || order == "elapsed-time")
        cudaEventRecord(event, first);
    if (order == "async-copy" || order == "blocking-copy")
        order == "async-copy" ? cudaMemcpyAsync(cells, pinned, sizeof host, cudaMemcpyDefault, first)
                              : cudaMemcpy(cells, pinned, sizeof host, cudaMemcpyDefault);
    else if (order == "staged-copy" || order == "staged-copy-then-blocking")
        cudaMemcpy(cells, host, sizeof host, cudaMemcpyDefault);
    else
        produce<<<1, 32, 0, order == "non-blocking" ? nullptr : first>>>(cells);

    if (order == "event" || order == "event-wait" || order == "event-query" || order == "relay")
        cudaEventRecord(event, first);
    if (order == "relay") {
        cudaStreamWaitEvent(third, event);
        cudaEventRecord(event, third);
    }
    if (order == "event" || order == "early-event" || order == "relay")
        cudaStreamWaitEvent(second, event);
    if (order == "event-wait")
        cudaEventSynchronize(event);
    while (order == "event-query" && cudaEventQuery(event) != cudaSuccess) {
    }
    if (order == "stream-wait" || order == "wrong-stream-wait")
        cudaStreamSynchronize(order == "stream-wait" ? first : third);
    if (order == "device-wait")
        cudaDeviceSynchronize();
    if (order == "default-between")
        cudaMemset(other, 0, sizeof host);
    if (float ms = 0; order == "elapsed-time") {
        cudaEventRecord(event, first);
        cudaEventElapsedTime(&ms, event, event);
    }
    if (order == "pageable-copy" || order == "registered-copy")
        cudaMemcpyAsync(host, other, sizeof host, cudaMemcpyDeviceToHost, first);
    if (order == "free" || order == "free-to-pool")
        cudaFree(other);
    if (order == "destroy")
        cudaStreamDestroy(first);

    const cudaStream_t reader = order == "same-stream"                                ? first
                                : order == "default-stream"                           ? nullptr
                                : order == "non-blocking" || order == "blocking-copy" ? apart
                                : order == "staged-copy"                              ? apart
                                                                                      : second;
    consume<<<1, 32, 0, reader>>>(cells, out);
    cudaDeviceSynchronize();
}
