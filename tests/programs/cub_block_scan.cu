// CUB's block primitives: load a tile, scan it and reduce it, reusing one piece of shared storage.
#include <cstdio>
#include <cub/block/block_load.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

struct Larger
{
    __device__ int operator()(int a, int b) const { return a > b ? a : b; }
};

template <int BLOCK_THREADS, int ITEMS_PER_THREAD>
__global__ void TileKernel(const int* d_in, int* d_out, int* d_max)
{
    using BlockLoadT   = cub::BlockLoad<int, BLOCK_THREADS, ITEMS_PER_THREAD, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
    using BlockScanT   = cub::BlockScan<int, BLOCK_THREADS>;
    using BlockReduceT = cub::BlockReduce<int, BLOCK_THREADS>;
    __shared__ union
    {
        typename BlockLoadT::TempStorage   load;
        typename BlockScanT::TempStorage   scan;
        typename BlockReduceT::TempStorage reduce;
    } temp_storage;

    const int tile_offset = blockIdx.x * BLOCK_THREADS * ITEMS_PER_THREAD;
    int items[ITEMS_PER_THREAD];
    BlockLoadT(temp_storage.load).Load(d_in + tile_offset, items);
    __syncthreads();
    BlockScanT(temp_storage.scan).ExclusiveSum(items, items);
    __syncthreads();
    int peak = BlockReduceT(temp_storage.reduce).Reduce(items, Larger());

    for (int i = 0; i < ITEMS_PER_THREAD; ++i)
        d_out[tile_offset + threadIdx.x * ITEMS_PER_THREAD + i] = items[i];
    if (threadIdx.x == 0)
        d_max[blockIdx.x] = peak;
}

int main()
{
    constexpr int TILES = 2, TILE = 64 * 3;
    int h_data[TILES * TILE], h_max[TILES], *d_in, *d_out, *d_max;
    for (int i = 0; i < TILES * TILE; ++i)
        h_data[i] = i * i % 17 - 8 + i % 2;
    cudaMalloc(&d_in, sizeof(h_data));
    cudaMalloc(&d_out, sizeof(h_data));
    cudaMalloc(&d_max, sizeof(h_max));
    cudaMemcpy(d_in, h_data, sizeof(h_data), cudaMemcpyHostToDevice);
    TileKernel<64, 3><<<TILES, 64>>>(d_in, d_out, d_max);
    cudaMemcpy(h_data, d_out, sizeof(h_data), cudaMemcpyDeviceToHost);
    cudaMemcpy(h_max, d_max, sizeof(h_max), cudaMemcpyDeviceToHost);
    for (int t = 0; t < TILES; ++t)
    {
        printf("tile %d peaks at %d:", t, h_max[t]);
        for (int i = 0; i < TILE; i += 23)
            printf(" %d", h_data[t * TILE + i]);
        printf("\n");
    }
    return 0;
}
