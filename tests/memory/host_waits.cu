// Host code that has not itself waited for a kernel.
#include <chrono>
#include <thread>

__global__ void fill(int *cells) {
    cells[threadIdx.x] = 1; // finds: race
}

__global__ void fillUncached(volatile int *cells) {
    cells[threadIdx.x] = 1; // finds: race
}

__global__ void fillLate(int *cells) {
    cells[threadIdx.x] = 1; // finds: race
}

int main() {
    int *uncached, *early, *joined, *late, sum = 0;
    for (int **cells : {&uncached, &early, &joined, &late}) cudaMallocManaged(cells, 32 * sizeof(int));
    fillUncached<<<1, 32>>>(uncached);
    sum += uncached[7]; // finds: race
    cudaDeviceSynchronize();

    fill<<<1, 32>>>(early);
    fill<<<1, 32>>>(joined);
    std::thread waiter(cudaDeviceSynchronize);
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    sum += early[7]; // finds: race
    waiter.join();
    sum += joined[7];

    int seen = 0;
    std::thread reader([&] {
        std::this_thread::sleep_for(std::chrono::milliseconds(400));
        seen = late[7]; // finds: race
    });
    fillLate<<<1, 32>>>(late);
    cudaDeviceSynchronize();
    for (int i = 0; i < 32; ++i) sum += late[i];
    reader.join();
    return sum != 35;
}
