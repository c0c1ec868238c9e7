// Work on two streams, with host threads, host functions or a memory pool between. The argument picks one.
#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <string>
#include <thread>

#include <unistd.h>

__global__ void produce(volatile int* cells) { cells[threadIdx.x] = 7; }
__global__ void consume(const int* cells, int* out) { out[threadIdx.x] = cells[threadIdx.x]; }

int *cells, *out, *pinned;
cudaStream_t first, second;
std::mutex mutex;
std::condition_variable changed;
bool isReady = false;

void announce(void* = nullptr) {
    const std::lock_guard<std::mutex> lock(mutex);
    isReady = true;
    changed.notify_one();
}

void awaitAnnouncement() {
    std::unique_lock<std::mutex> lock(mutex);
    changed.wait(lock, [] { return isReady; });
}

void useThreads(const std::string& order) {
    std::thread producer([&] {
        produce<<<1, 32, 0, first>>>(cells);
        order == "device-wait-and-join" ? cudaDeviceSynchronize() : cudaStreamSynchronize(first);
        announce();
    });
    if (order == "join" || order == "device-wait-and-join")
        producer.join();
    if (order == "condition")
        awaitAnnouncement();
    for (bool seen = false; order == "mutex" && !seen;) {
        const std::lock_guard<std::mutex> lock(mutex);
        seen = isReady;
    }
    if (order == "sleep")
        usleep(200000);
    std::thread([] { consume<<<1, 32, 0, second>>>(cells, out); }).join();
    if (producer.joinable())
        producer.join();
}

void useFunctions(const std::string& order) {
    produce<<<1, 32, 0, first>>>(cells);
    cudaMemcpyAsync(pinned, cells, 128, cudaMemcpyDefault, first);
    cudaLaunchHostFunc(order == "function-on-other-stream" ? second : first, [](void*) { pinned[1] += pinned[0]; }, nullptr);
    if (order == "function-announces") {
        cudaLaunchHostFunc(first, announce, nullptr);
        awaitAnnouncement();
        consume<<<1, 32, 0, second>>>(cells, out);
    }
    if (order == "function-then-copy") {
        cudaMemcpyAsync(cells, pinned, 128, cudaMemcpyDefault, first);
        cudaStreamSynchronize(first);
    }
    if (order != "function-on-other-stream")
        std::printf("%d\n", pinned[1]);
}

void usePool(const std::string& order) {
    int* pooled;
    cudaEvent_t event;
    cudaEventCreate(&event);
    cudaMallocAsync(&pooled, 128, first);
    cudaEventRecord(event, first);
    if (order != "pool-early-use")
        cudaStreamWaitEvent(second, event);
    produce<<<1, 32, 0, second>>>(pooled);
    cudaEventRecord(event, second);
    if (order != "pool-early-free")
        cudaStreamWaitEvent(first, event);
    order == "pool-plain-free" ? cudaFree(pooled) : cudaFreeAsync(pooled, first);
}

int main(int, char** argv) {
    const std::string order = argv[1];
    cudaMalloc(&cells, 128);
    cudaMalloc(&out, 128);
    cudaMallocHost(&pinned, 128);
    cudaStreamCreate(&first);
    cudaStreamCreate(&second);
    (order.find("pool") == 0 ? usePool : order.find("function") == 0 ? useFunctions : useThreads)(order);
    cudaDeviceSynchronize();
}
