// Work behind a host function that waits for its caller. The argument says what the caller does meanwhile.
#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <string>

std::mutex mutex;
std::condition_variable opened;
bool isOpen = false;

void awaitGate(void*) {
    std::unique_lock lock(mutex);
    opened.wait(lock, [] { return isOpen; });
}

void openGate(void*) {
    const std::scoped_lock lock(mutex);
    isOpen = true;
    opened.notify_all();
}

__global__ void twice(int* cell) { *cell *= 2; }

int main(int, char** argv) {
    const std::string action = argv[1];
    int *pinned, *cell, *other, pageable = 21;
    cudaMallocHost(&pinned, sizeof(int));
    cudaMalloc(&cell, sizeof(int));
    cudaMalloc(&other, sizeof(int));
    cudaStream_t held, free;
    cudaStreamCreate(&held);
    cudaStreamCreate(&free);
    *pinned = action == "fill-then-open" ? 0 : 21;

    cudaLaunchHostFunc(held, awaitGate, nullptr);
    cudaMemcpyAsync(cell, action == "pageable" ? &pageable : pinned, sizeof(int), cudaMemcpyDefault, held);
    pageable = 0;
    twice<<<1, 1, 0, held>>>(cell);
    cudaMemcpyAsync(pinned, cell, sizeof(int), cudaMemcpyDefault, held);
    if (action == "fill-then-open")
        *pinned = 21;
    if (action == "other-stream") {
        cudaMemsetAsync(other, 0, sizeof(int), free);
        twice<<<1, 1, 0, free>>>(other);
        cudaStreamSynchronize(free);
    }
    openGate(nullptr);
    if (action == "open-then-read")
        pageable = *pinned;
    cudaStreamSynchronize(held);
    std::printf("%d\n", *pinned + pageable);
}
