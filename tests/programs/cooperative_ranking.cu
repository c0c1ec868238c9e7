// List ranking by pointer jumping in one cooperative launch, with a grid-wide barrier between rounds.
#include <cooperative_groups.h>
#include <cstdio>

namespace cg = cooperative_groups;

struct Node {
    int next, rank;
};

__global__ void rankList(Node *a, Node *b, int n, int *rankSum)
{
    cg::grid_group grid = cg::this_grid();
    cg::thread_block_tile<16> tile = cg::tiled_partition<16>(cg::this_thread_block());
    const int me = grid.thread_rank();

    for (int reach = 1; reach < n; reach *= 2) {
        Node node = a[me];
        if (node.next >= 0)
            node = {a[node.next].next, node.rank + a[node.next].rank};
        b[me] = node;
        grid.sync();
        Node *t = a; a = b; b = t;
    }
    int sum = a[me].rank;
    for (int offset = tile.size() / 2; offset > 0; offset /= 2)
        sum += tile.shfl_down(sum, offset);
    if (tile.thread_rank() == 0)
        atomicAdd(rankSum, sum);
}

int main()
{
    const int blocks = 4, threads = 64;
    int n = blocks * threads, device, supported, sms, perSm;
    cudaGetDevice(&device);
    cudaDeviceGetAttribute(&supported, cudaDevAttrCooperativeLaunch, device);
    cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, device);
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&perSm, rankList, threads, 0);
    if (!supported || sms * perSm < blocks) {
        printf("this device cannot hold the grid\n");
        return 2;
    }

    Node list[blocks * threads];
    for (int k = 0; k < n; k++)
        list[k * 77 % n] = k + 1 < n ? Node{(k + 1) * 77 % n, 1} : Node{-1, 0};
    Node *ping, *pong;
    int *rankSum, total;
    cudaMalloc(&ping, sizeof(list));
    cudaMalloc(&pong, sizeof(list));
    cudaMalloc(&rankSum, sizeof(int));
    cudaMemset(rankSum, 0, sizeof(int));
    cudaMemcpy(ping, list, sizeof(list), cudaMemcpyHostToDevice);

    void *args[] = {&ping, &pong, &n, &rankSum};
    printf("launch: %s\n", cudaGetErrorString(cudaLaunchCooperativeKernel((void *)rankList, blocks, threads, args)));
    cudaMemcpy(list, ping, sizeof(list), cudaMemcpyDeviceToHost); // Eight rounds end in ping.
    cudaMemcpy(&total, rankSum, sizeof(int), cudaMemcpyDeviceToHost);
    for (int i = 0; i < 6; i++)
        printf("node %d is %d from the end\n", i, list[i].rank);
    printf("sum of ranks %d\n", total);
}
