// Three stages on three streams (upload, compute, download), double-buffered and chained by events.
#include <cassert>
#include <cstdio>

static const int CHUNKS = 6, CHUNK = 192, SLOTS = 2;

inline cudaError_t checkCuda(cudaError_t result)
{
  if (result != cudaSuccess) fprintf(stderr, "CUDA Runtime Error: %s\n", cudaGetErrorName(result));
  assert(result == cudaSuccess);
  return result;
}

__global__ void collatz(const int *in, int *out)
{
  int i = blockIdx.x * blockDim.x + threadIdx.x, steps = 0;
  for (long long v = in[i]; v != 1; ++steps) v = v % 2 ? 3 * v + 1 : v / 2;
  out[i] = steps;
}

int main()
{
  const size_t bytes = CHUNK * sizeof(int);
  int *h_in, *h_out, *d_in[SLOTS], *d_out[SLOTS];
  checkCuda( cudaMallocHost((void**)&h_in, CHUNKS * bytes) );
  checkCuda( cudaHostAlloc((void**)&h_out, CHUNKS * bytes, cudaHostAllocDefault) );
  for (int i = 0; i < CHUNKS * CHUNK; ++i) h_in[i] = i + 1;

  cudaStream_t up, work, down;
  checkCuda( cudaStreamCreate(&up) );
  checkCuda( cudaStreamCreateWithFlags(&work, cudaStreamNonBlocking) );
  checkCuda( cudaStreamCreate(&down) );
  cudaEvent_t start, stop, uploaded[SLOTS], computed[SLOTS], downloaded[SLOTS];
  checkCuda( cudaEventCreate(&start) );
  checkCuda( cudaEventCreate(&stop) );
  for (int s = 0; s < SLOTS; ++s) {
    checkCuda( cudaMalloc((void**)&d_in[s], bytes) );
    checkCuda( cudaMalloc((void**)&d_out[s], bytes) );
    checkCuda( cudaEventCreateWithFlags(&uploaded[s], cudaEventDisableTiming) );
    checkCuda( cudaEventCreateWithFlags(&computed[s], cudaEventDisableTiming) );
    checkCuda( cudaEventCreateWithFlags(&downloaded[s], cudaEventDisableTiming) );
  }

  checkCuda( cudaEventRecord(start, up) );
  for (int c = 0; c < CHUNKS; ++c) {
    int s = c % SLOTS;
    // Waiting for an event that was never recorded does nothing, which covers the first round.
    checkCuda( cudaStreamWaitEvent(up, computed[s], 0) );
    checkCuda( cudaMemcpyAsync(d_in[s], h_in + c * CHUNK, bytes, cudaMemcpyHostToDevice, up) );
    checkCuda( cudaEventRecord(uploaded[s], up) );

    checkCuda( cudaStreamWaitEvent(work, uploaded[s], 0) );
    checkCuda( cudaStreamWaitEvent(work, downloaded[s], 0) );
    collatz<<<CHUNK / 64, 64, 0, work>>>(d_in[s], d_out[s]);
    checkCuda( cudaEventRecord(computed[s], work) );

    checkCuda( cudaStreamWaitEvent(down, computed[s], 0) );
    checkCuda( cudaMemcpyAsync(h_out + c * CHUNK, d_out[s], bytes, cudaMemcpyDeviceToHost, down) );
    checkCuda( cudaEventRecord(downloaded[s], down) );
  }
  checkCuda( cudaEventRecord(stop, down) );
  checkCuda( cudaEventSynchronize(stop) );
  float ms = -1;
  checkCuda( cudaEventElapsedTime(&ms, start, stop) );
  printf("timer %s, stream %s\n", ms >= 0 ? "ran" : "broken", cudaGetErrorName(cudaStreamQuery(down)));

  for (int c = 0; c < CHUNKS; ++c) {
    int best = c * CHUNK;
    for (int i = best; i < (c + 1) * CHUNK; ++i) if (h_out[i] > h_out[best]) best = i;
    printf("chunk %d: %d takes %d steps\n", c, h_in[best], h_out[best]);
  }
  checkCuda( cudaEventDestroy(start) );
  checkCuda( cudaStreamDestroy(up) );
  checkCuda( cudaStreamDestroy(work) );
  checkCuda( cudaStreamDestroy(down) );
  checkCuda( cudaFreeHost(h_in) );
  checkCuda( cudaFreeHost(h_out) );
}
