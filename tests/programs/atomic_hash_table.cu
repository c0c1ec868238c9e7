// libcu++ atomics: an open-addressing table that counts keys, and a ticket lock around a plain record.
#include <cstdio>
#include <cuda/atomic>

template <class T> using device_ref = cuda::atomic_ref<T, cuda::thread_scope_device>;

constexpr unsigned slots = 64, empty = ~0u;

struct table {
  unsigned keys[slots];
  int counts[slots];
  cuda::atomic<int, cuda::thread_scope_device> next_ticket, now_serving;
  int blocks_seen, distinct;  // guarded by the ticket lock
};

__device__ bool insert(table& t, unsigned key) {
  for (unsigned slot = key * 2654435761u >> 26;; slot = (slot + 1) % slots) {
    unsigned seen = empty;
    bool won = device_ref<unsigned>(t.keys[slot]).compare_exchange_strong(seen, key, cuda::memory_order_relaxed);
    if (won || seen == key) {
      device_ref<int>(t.counts[slot]).fetch_add(1, cuda::memory_order_relaxed);
      return won;
    }
  }
}

__global__ void count_squares(table* t) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  int added = __syncthreads_count(insert(*t, i * i % 41));
  if (threadIdx.x != 0) return;
  int ticket = t->next_ticket.fetch_add(1, cuda::memory_order_relaxed);
  while (t->now_serving.load(cuda::memory_order_acquire) != ticket) {}
  t->blocks_seen += 1;
  t->distinct += added;
  t->now_serving.store(ticket + 1, cuda::memory_order_release);
}

int main() {
  table* t;
  cudaMalloc(&t, sizeof(table));
  cudaMemset(t, 0, sizeof(table));
  cudaMemset(t->keys, 0xff, sizeof(t->keys));
  count_squares<<<5, 48>>>(t);
  static table result;
  cudaMemcpy(&result, t, sizeof(table), cudaMemcpyDeviceToHost);
  std::printf("%d blocks added %d keys\n", result.blocks_seen, result.distinct);
  for (unsigned key = 0; key < 41; ++key)
    for (unsigned slot = 0; slot < slots; ++slot)
      if (result.keys[slot] == key) std::printf("%u:%d ", key, result.counts[slot]);
  std::puts("end");
}
