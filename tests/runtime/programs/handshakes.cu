// Kernels that wait for the host, a copy or another kernel. The arguments are the pattern, the kind of memory,
// and the mistake to make, if any. It prints what was handed over.
#include <cuda/atomic>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>

#include <unistd.h>

using SystemFlag = cuda::atomic_ref<int, cuda::thread_scope_system>;
using DeviceFlag = cuda::atomic_ref<int, cuda::thread_scope_device>;
constexpr int kThreads = 64;
constexpr int kRounds = 20;
constexpr int kLargeCells = 100'000;

struct Mailbox {
    int go, done, input[kThreads], output[kThreads];
};
struct Fences {
    bool acquires, releases;
};

__global__ void answer(Mailbox* box, Fences fences) {
    while (*(volatile int*)&box->go == 0) {
    }
    if (fences.acquires)
        __threadfence_system();
    box->output[0] = 2 * box->input[0];
    if (fences.releases)
        __threadfence_system();
    *(volatile int*)&box->done = 1;
    printf("answered\n");
}

// Its wait has a limit, so it never repeats a state.
__global__ void answerOrGiveUp(Mailbox* box) {
    for (long spins = 0; SystemFlag(box->go).load(cuda::memory_order_acquire) == 0; ++spins)
        if (spins == 2'000'000'000)
            return;
    box->output[0] = 2 * box->input[0];
    SystemFlag(box->done).store(1, cuda::memory_order_release);
}

__global__ void serve(Mailbox* box, bool meets) {
    for (int round = 1; round <= kRounds; ++round) {
        if (threadIdx.x == 0)
            while (SystemFlag(box->go).load(cuda::memory_order_acquire) < round)
                __nanosleep(100);
        __syncthreads();
        box->output[threadIdx.x] = 2 * box->input[threadIdx.x];
        if (meets)
            __syncthreads();
        if (threadIdx.x == 0)
            SystemFlag(box->done).store(round, cuda::memory_order_release);
    }
}

// The whole block goes round while it waits.
__global__ void serveBusily(Mailbox* box) {
    __shared__ int asked;
    for (int round = 1; round <= kRounds;) {
        if (threadIdx.x == 0)
            asked = SystemFlag(box->go).load(cuda::memory_order_acquire);
        __syncthreads();
        const bool hasWork = asked == round;
        if (hasWork)
            box->output[threadIdx.x] = 2 * box->input[threadIdx.x];
        __syncthreads();
        if (hasWork && threadIdx.x == 0)
            SystemFlag(box->done).store(round, cuda::memory_order_release);
        round += hasWork;
    }
}

__global__ void doubleAll(Mailbox* box, int* cells) {
    while (threadIdx.x == 0 && SystemFlag(box->go).load(cuda::memory_order_acquire) == 0) {
    }
    __syncthreads();
    for (int i = threadIdx.x; i < kLargeCells; i += blockDim.x)
        cells[i] *= 2;
    __syncthreads();
    if (threadIdx.x == 0)
        SystemFlag(box->done).store(1, cuda::memory_order_release);
}

__global__ void play(Mailbox* box, int first, bool fences) {
    for (int turn = first; turn < 2 * kRounds; turn += 2) {
        while (DeviceFlag(box->go).load(cuda::memory_order_relaxed) != turn) {
        }
        __threadfence();
        ++box->output[0];
        if (fences)
            __threadfence();
        DeviceFlag(box->go).store(turn + 1, cuda::memory_order_relaxed);
    }
}

__global__ void send(Mailbox* box, bool fences) {
    box->input[0] = 21;
    if (fences)
        __threadfence();
    atomicExch(&box->go, 1);
}

__global__ void receive(Mailbox* box) {
    while (atomicAdd(&box->go, 0) == 0) {
    }
    __threadfence();
    box->output[0] = 2 * box->input[0];
}

__global__ void answerBySwap(Mailbox* box) {
    while (atomicCAS_system(&box->go, 1, 0) != 1) {
    }
    __threadfence_system();
    box->output[0] = 2 * box->input[0];
}

__global__ void fill(Mailbox* box) { box->input[threadIdx.x] = 21; }
__global__ void setFlag(Mailbox* box) { atomicExch(&box->go, 1); }

__managed__ Mailbox inVariable;
__global__ void answerInVariable() {
    while (SystemFlag(inVariable.go).load(cuda::memory_order_acquire) == 0) {
    }
    inVariable.output[0] = 2 * inVariable.input[0];
}

// It polls a flag that nobody sets, and ends by itself.
__global__ void search(Mailbox* box) {
    for (int round = 0; round < 2000 && SystemFlag(box->go).load(cuda::memory_order_relaxed) == 0; ++round)
        __syncthreads();
    box->output[threadIdx.x] = 1;
}

__global__ void addOne(Mailbox* box) { ++box->output[0]; }

int load(int& flag) { return __atomic_load_n(&flag, __ATOMIC_ACQUIRE); }
void store(int& flag, int value) { __atomic_store_n(&flag, value, __ATOMIC_RELEASE); }

Mailbox* allocate(const std::string& memory) {
    Mailbox* box = nullptr;
    static Mailbox global;
    if (memory == "device")
        cudaMalloc(&box, sizeof *box);
    if (memory == "managed")
        cudaMallocManaged(&box, sizeof *box);
    if (memory == "pinned")
        cudaHostAlloc(&box, sizeof *box, cudaHostAllocMapped);
    if (memory == "registered" || memory == "global") {
        box = memory == "global" ? &global : static_cast<Mailbox*>(std::aligned_alloc(4096, 4096));
        cudaHostRegister(box, memory == "global" ? sizeof *box : 4096, cudaHostRegisterMapped);
    }
    cudaMemset(box, 0, sizeof *box);
    cudaDeviceSynchronize();
    return box;
}

int main(int argc, char** argv) {
    const std::string pattern = argv[1], mistake = argc > 3 ? argv[3] : "";
    Mailbox* const box = allocate(argv[2]);
    cudaStream_t first, second;
    cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
    cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
    const auto ask = [&] {
        if (mistake == "flag-first")
            store(box->go, 1);
        box->input[0] = 21;
        if (mistake != "no-flag")
            store(box->go, 1);
    };
    int sum = 0;

    if (pattern == "two-way" || pattern == "limited") {
        if (pattern == "limited")
            answerOrGiveUp<<<1, 1>>>(box);
        else
            answer<<<1, 1>>>(box, {mistake != "no-acquire", mistake != "no-release"});
        ask();
        while (mistake != "no-wait" && load(box->done) == 0) {
        }
        sum = *(volatile int*)box->output;
    }
    if (pattern == "one-way" || pattern == "query" || pattern == "exit" || pattern == "thread") {
        answer<<<1, 1, 0, first>>>(box, {true, true});
        addOne<<<1, 1, 0, first>>>(box);
        if (pattern == "query")
            std::puts(cudaGetErrorName(cudaStreamQuery(first)));
        std::thread other;
        if (pattern == "thread")
            other = std::thread([&] { usleep(100'000), ask(); });
        else
            ask();
        if (pattern == "exit")
            return 0;
        while (pattern == "query" && cudaStreamQuery(first) == cudaErrorNotReady) {
        }
        cudaStreamSynchronize(first);
        if (other.joinable())
            other.join();
    }
    if (pattern == "function") {
        answer<<<1, 1, 0, first>>>(box, {true, true});
        cudaLaunchHostFunc(first, [](void* box) { ++static_cast<Mailbox*>(box)->output[0]; }, box);
        cudaLaunchHostFunc(
            second, [](void* box) { static_cast<Mailbox*>(box)->input[0] = 21, store(static_cast<Mailbox*>(box)->go, 1); }, box);
    }
    if (pattern == "queue" || pattern == "busy-queue") {
        if (pattern == "queue")
            serve<<<1, kThreads, 0, first>>>(box, mistake != "no-barrier");
        else
            serveBusily<<<1, kThreads, 0, first>>>(box);
        for (int round = 1; round <= kRounds; ++round) {
            for (int i = 0; i < kThreads; ++i)
                box->input[i] = round;
            store(box->go, round);
            while (mistake != "no-wait" && load(box->done) != round) {
            }
            for (int i = 0; i < kThreads; ++i)
                sum += box->output[i];
        }
    }
    if (pattern == "large") {
        int* cells;
        cudaMallocHost(&cells, kLargeCells * sizeof(int));
        doubleAll<<<1, kThreads, 0, first>>>(box, cells);
        for (int i = 0; i < kLargeCells; ++i)
            cells[i] = 1;
        store(box->go, 1);
        while (mistake != "no-wait" && load(box->done) == 0) {
        }
        for (int i = 0; i < kLargeCells; ++i)
            sum += cells[i];
    }
    if (pattern == "copy" || pattern == "memset") {
        const int input = 21, one = 1;
        const cudaStream_t stream = mistake == "same-stream" ? first : second;
        receive<<<1, 1, 0, first>>>(box);
        if (mistake != "flag-first")
            cudaMemcpyAsync(box->input, &input, sizeof input, cudaMemcpyDefault, stream);
        if (pattern == "copy")
            cudaMemcpyAsync(&box->go, &one, sizeof one, cudaMemcpyDefault, stream);
        else
            cudaMemsetAsync(&box->go, 1, sizeof one, stream);
        if (mistake == "flag-first")
            cudaMemcpyAsync(box->input, &input, sizeof input, cudaMemcpyDefault, stream);
    }
    if (pattern == "receiver-first" || pattern == "sender-first") {
        if (pattern == "sender-first")
            send<<<1, 1, 0, second>>>(box, mistake != "no-release");
        receive<<<1, 1, 0, first>>>(box);
        if (pattern == "receiver-first")
            send<<<1, 1, 0, mistake == "same-stream" ? first : second>>>(box, mistake != "no-release");
    }
    if (pattern == "flag-kernel") {
        receive<<<1, 1, 0, first>>>(box);
        fill<<<1, kThreads, 0, second>>>(box);
        setFlag<<<1, 1, 0, second>>>(box);
    }
    if (pattern == "variable") {
        answerInVariable<<<1, 1>>>();
        inVariable.input[0] = 21;
        __atomic_fetch_add(&inVariable.go, 1, __ATOMIC_RELEASE);
        cudaDeviceSynchronize();
        sum = inVariable.output[0];
    }
    if (pattern == "swap") {
        answerBySwap<<<1, 1>>>(box);
        ask();
    }
    if (pattern == "search")
        search<<<1, kThreads>>>(box);
    if (pattern == "ping-pong") {
        play<<<1, 1, 0, first>>>(box, 0, true);
        play<<<1, 1, 0, second>>>(box, mistake == "wrong-turn" ? 3 : 1, mistake != "no-release");
    }
    cudaDeviceSynchronize();
    if (sum == 0)
        cudaMemcpy(&sum, box->output, sizeof sum, cudaMemcpyDefault);
    std::printf("%d\n", sum);
}
