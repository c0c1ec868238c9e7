// Bitonic sort: wide strides go through global memory, narrow ones through a shared tile.
#include <algorithm>
#include <cstdio>
#include <vector>

constexpr unsigned kTile = 128;

__device__ __forceinline__ void order(unsigned& a, unsigned& b, bool up) {
  if ((a > b) == up) {
    unsigned t = a;
    a = b;
    b = t;
  }
}

__global__ void global_step(unsigned* keys, unsigned size, unsigned stride) {
  unsigned i = threadIdx.x + blockDim.x * blockIdx.x;
  unsigned partner = i ^ stride;
  if (partner > i) order(keys[i], keys[partner], (i & size) == 0);
}

__global__ void __launch_bounds__(kTile) shared_steps(unsigned* keys, unsigned size, unsigned stride) {
  __shared__ unsigned tile[kTile];
  const unsigned t = threadIdx.x, i = blockIdx.x * kTile + t;
  tile[t] = keys[i];
  for (; stride > 0; stride >>= 1) {
    __syncthreads();
    if ((t ^ stride) > t) order(tile[t], tile[t ^ stride], (i & size) == 0);
  }
  __syncthreads();
  keys[i] = tile[t];
}

int main() {
  std::vector<unsigned> keys(512);
  unsigned state = 2463534242u;
  for (auto& key : keys) {
    state ^= state << 13, state ^= state >> 17, state ^= state << 5;
    key = state % 10000;
  }
  auto want = keys;
  std::sort(want.begin(), want.end());

  const unsigned n = keys.size();
  unsigned* dev_keys = nullptr;
  cudaMalloc(&dev_keys, n * sizeof(unsigned));
  cudaMemcpy(dev_keys, keys.data(), n * sizeof(unsigned), cudaMemcpyDefault);
  for (unsigned size = 2; size <= n; size <<= 1) {
    unsigned stride = size / 2;
    for (; stride >= kTile; stride >>= 1) global_step<<<n / kTile, kTile>>>(dev_keys, size, stride);
    shared_steps<<<n / kTile, kTile>>>(dev_keys, size, stride);
  }
  cudaMemcpy(keys.data(), dev_keys, n * sizeof(unsigned), cudaMemcpyDefault);
  cudaFree(dev_keys);

  for (unsigned i = 0; i < n; i += 73) std::printf("keys[%u] = %u\n", i, keys[i]);
  std::puts(keys == want ? "sorted" : "NOT sorted");
  return keys != want;
}
