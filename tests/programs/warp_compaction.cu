// Warp primitives: a scan and a butterfly by shuffles, compaction by ballot, and the other votes.
#include <cstdint>
#include <cstdio>

#define FULL_MASK 0xffffffffu
constexpr int WARPS = 4, COUNT = 32 * WARPS;

struct WarpFacts { int total, largest, kept, any_zero, all_small, same_digit; };

__global__ void survey(const int32_t* in, int32_t* prefix, int32_t* primes, WarpFacts* facts) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x, lane = threadIdx.x % warpSize, warp = i / warpSize;
    const int v = in[i];

    int scan = v;
    for (int d = 1; d < 32; d *= 2) {
        int below = __shfl_up_sync(FULL_MASK, scan, d);
        if (lane >= d) scan += below;
    }
    prefix[i] = scan;

    int largest = v;
    for (int d = 16; d; d >>= 1) largest = max(largest, __shfl_xor_sync(FULL_MASK, largest, d));

    bool prime = v > 1;
    for (int d = 2; d * d <= v; ++d) prime &= v % d != 0;
    const unsigned voters = __ballot_sync(FULL_MASK, prime);
    if (prime) primes[warp * 32 + __popc(voters & ((1u << lane) - 1))] = v;

    WarpFacts mine;
    mine.total = __shfl_sync(FULL_MASK, scan, 31);
    mine.largest = largest;
    mine.kept = __popc(voters);
    mine.any_zero = __any_sync(FULL_MASK, v == 0) != 0;
    mine.all_small = __all_sync(FULL_MASK, v < 125) != 0;
    mine.same_digit = __popc(__match_any_sync(FULL_MASK, v % 10));
    if (lane == __ffs(voters) - 1) facts[warp] = mine;
}

int main() {
    int32_t in[COUNT], prefix[COUNT], primes[32], *d_in, *d_prefix, *d_primes;
    WarpFacts facts[WARPS], *d_facts;
    for (int i = 0; i < COUNT; ++i) in[i] = (i * 53 + 7) % 127;
    cudaMalloc(&d_in, sizeof in);
    cudaMalloc(&d_prefix, sizeof in);
    cudaMalloc(&d_primes, sizeof in);
    cudaMalloc(&d_facts, sizeof facts);
    cudaMemcpy(d_in, in, sizeof in, cudaMemcpyHostToDevice);
    survey<<<2, COUNT / 2>>>(d_in, d_prefix, d_primes, d_facts);
    cudaMemcpy(prefix, d_prefix, sizeof prefix, cudaMemcpyDeviceToHost);
    cudaMemcpy(facts, d_facts, sizeof facts, cudaMemcpyDeviceToHost);
    for (int w = 0; w < WARPS; ++w) {
        const WarpFacts& f = facts[w];
        printf("warp %d: half %d total %d max %d zero %d small %d digit %d primes", w, prefix[32 * w + 15],
               f.total, f.largest, f.any_zero, f.all_small, f.same_digit);
        cudaMemcpy(primes, d_primes + 32 * w, f.kept * sizeof(int32_t), cudaMemcpyDeviceToHost);
        for (int k = 0; k < f.kept; ++k) printf(" %d", primes[k]);
        printf("\n");
    }
}
