// At each step, each of n reactions needs a random number
// for its waiting time. Producers put the numbers into r;
// consumers take them out and call react().

__device__ float randomOf(int step, int i) {
    unsigned x = (step * 1024 + i + 1) * 2654435761u;
    x = (x ^ x >> 15) * 2246822519u;
    return ((x >> 8) + 1) / 16777216.0f; // in (0, 1]
}

// Stores reaction i's waiting time, and keeps the step's
// least: floats of one sign compare as their bits do.
__device__ void react(float* tau, float* least, int n,
                      int step, int i, float r) {
    if (i >= n)
        return; // threads are padded to whole warps
    float time = logf(1 / r) / (1 + i % 4);
    tau[step * n + i] = time;
    atomicMin((int*)&least[step], __float_as_int(time));
}

__global__ void plainFlag(float* tau, float* least, int n,
                          int steps, float* r,
                          int* full) {
    int i = threadIdx.x;
    if (blockIdx.x == 1) { // the producer
        for (int s = 0; s < steps; s++) {
            while (full[i] == 1) {}
            r[i] = randomOf(s, i);
            full[i] = 1;
        }
    } else {
        for (int s = 0; s < steps; s++) {
            while (full[i] == 0) {}
            react(tau, least, n, s, i, r[i]);
            full[i] = 0;
        }
    }
}

__global__ void volatileFlag(float* tau, float* least,
                             int n, int steps, float* r,
                             volatile int* full) {
    int i = threadIdx.x;
    if (blockIdx.x == 1) { // the producer
        for (int s = 0; s < steps; s++) {
            while (full[i] == 1) {}
            r[i] = randomOf(s, i);
            full[i] = 1;
        }
    } else {
        for (int s = 0; s < steps; s++) {
            while (full[i] == 0) {}
            react(tau, least, n, s, i, r[i]);
            full[i] = 0;
        }
    }
}

__global__ void sameWarp(float* tau, float* least, int n,
                         int steps, volatile float* r,
                         volatile int* full) {
    int i = (blockIdx.x * blockDim.x + threadIdx.x) / 2;
    for (int s = 0; s < steps; s++) {
        if (threadIdx.x % 2 == 1) { // odd lanes produce
            while (full[i] == 1) {}
            r[i] = randomOf(s, i);
            full[i] = 1;
        } else {
            while (full[i] == 0) {}
            react(tau, least, n, s, i, r[i]);
            full[i] = 0;
        }
    }
}

// Whoever acquires a value sees all that was done before
// it was released.
#define ACQUIRE(flag) __nv_atomic_load_n(flag, \
    __NV_ATOMIC_ACQUIRE, __NV_THREAD_SCOPE_DEVICE)
#define RELEASE(flag, value) __nv_atomic_store_n(flag, \
    value, __NV_ATOMIC_RELEASE, __NV_THREAD_SCOPE_DEVICE)

__global__ void acquireRelease(float* tau, float* least,
                               int n, int steps, float* r,
                               int* full) {
    int i = threadIdx.x;
    if (blockIdx.x == 1) { // the producer
        for (int s = 0; s < steps; s++) {
            while (ACQUIRE(&full[i]) == 1) {}
            r[i] = randomOf(s, i);
            RELEASE(&full[i], 1);
        }
    } else {
        for (int s = 0; s < steps; s++) {
            while (ACQUIRE(&full[i]) == 0) {}
            react(tau, least, n, s, i, r[i]);
            RELEASE(&full[i], 0);
        }
    }
}

__global__ void mismatchedSlots(float* tau, float* least,
                                int n, int steps,
                                float* r, int* full) {
    int half = blockDim.x / 2;
    int i = threadIdx.x; // should be threadIdx.x % half
    for (int s = 0; s < steps; s++) {
        if (threadIdx.x >= half) { // the producers
            while (ACQUIRE(&full[i]) == 1) {}
            r[i] = randomOf(s, i);
            RELEASE(&full[i], 1);
        } else {
            while (ACQUIRE(&full[i]) == 0) {}
            react(tau, least, n, s, i, r[i]);
            RELEASE(&full[i], 0);
        }
    }
}

__global__ void privateStop(float* tau, float* least,
                            int n, int steps, float* r,
                            int* full) {
    int i = threadIdx.x, s = 0;
    bool stop = false; // every thread has its own
    while (!stop) {
        bool isFull = ACQUIRE(&full[i]) == 1;
        if (blockIdx.x == 1 && !isFull) { // the producer
            r[i] = randomOf(s++, i);
            RELEASE(&full[i], 1);
        } else if (blockIdx.x == 0 && isFull) {
            react(tau, least, n, s++, i, r[i]);
            RELEASE(&full[i], 0);
            stop = s == steps;
        }
    }
}

// The last block produces; the rest share the reactions.
__global__ void notResident(float* tau, float* least,
                            int n, int steps, float* r,
                            int* made, int* taken) {
    int t = threadIdx.x, consumers = gridDim.x - 1;
    bool produces = blockIdx.x == consumers;
    int i = t * consumers + blockIdx.x;
    for (int s = 0; s < steps; s++) {
        if (t == 0 && produces)
            while (ACQUIRE(taken) < s * consumers) {}
        else if (t == 0)
            while (ACQUIRE(made) <= s) {}
        __syncthreads();
        if (produces)
            r[t] = randomOf(s, t);
        else if (i < n)
            react(tau, least, n, s, i, r[i]);
        __syncthreads();
        if (t == 0) {
            __threadfence();
            atomicAdd(produces ? made : taken, 1);
        }
    }
}

__global__ void inPlace(float* tau, float* least, int n,
                        int steps) {
    int i = threadIdx.x;
    for (int s = 0; s < steps; s++)
        react(tau, least, n, s, i, randomOf(s, i));
}

// A named barrier opens once all the block's threads have
// come to it. WAIT stays until then; ARRIVE goes on.
#define WAIT(id) asm volatile("barrier.sync %0, %1;" \
    :: "n"(id), "r"(blockDim.x) : "memory")
#define ARRIVE(id) asm volatile("barrier.arrive %0, %1;" \
    :: "n"(id), "r"(blockDim.x) : "memory")
constexpr int FULL = 1, EMPTY = 2;

__global__ void namedBarriers(float* tau, float* least,
                              int n, int steps) {
    extern __shared__ float slots[];
    int half = blockDim.x / 2, i = threadIdx.x % half;
    for (int s = 0; s < steps; s++) {
        if (threadIdx.x >= half) { // the producers
            slots[i] = randomOf(s, i);
            ARRIVE(FULL);
            WAIT(EMPTY);
        } else {
            WAIT(FULL);
            float r = slots[i];
            ARRIVE(EMPTY);
            react(tau, least, n, s, i, r);
        }
    }
}

// Two launches, each with a block a step.

__global__ void produceAll(float* r) {
    int s = blockIdx.x, i = threadIdx.x;
    r[s * blockDim.x + i] = randomOf(s, i);
}

__global__ void consumeAll(float* tau, float* least,
                           int n, const float* r) {
    int s = blockIdx.x, i = threadIdx.x;
    react(tau, least, n, s, i, r[s * blockDim.x + i]);
}

// Set-up. No waiting time is above ln(2^24), about 17.

__global__ void startLeast(float* least) {
    least[threadIdx.x] = 17;
}
